#include "input/line_starts.h"

#include <numeric>

#include "input/byte_masks.h"

namespace cycleprof {
namespace {

// Each of these lists the place after each newline in some windows of 64 bytes, and returns the end
// of the list. To write a fixed number, some in vain, beats a loop of unpredictable length.

template <typename Search>
u32* list_with(const char* text, u32 from, u32 to, u32* out) {
    for (; from < to; from += 64) {
        u64 newlines = Search::find_in_64_bytes(text + from, '\n');
        u32* at = out;
        out += std::popcount(newlines);
        do {
#pragma GCC unroll 5
            for (int step = 0; step < 5; ++step) {
                *at++ = from + 1 + Search::lowest_bit(newlines);
                newlines &= newlines - 1;
            }
        } while (at < out);
    }
    return out;
}

#ifdef __x86_64__
[[gnu::flatten]] CYCLEPROF_AVX2 u32* list_with_avx2(const char* text, u32 from, u32 to, u32* out) {
    return list_with<Avx2Search>(text, from, to, out);
}

CYCLEPROF_AVX512 u32* list_with_avx512(const char* text, u32 from, u32 to, u32* out) {
    std::array<u8, 64> counting{};
    std::iota(counting.begin(), counting.end(), 1);
    const __m512i after = _mm512_loadu_si512(counting.data());
    for (; from < to; from += 64) {
        const u64 newlines =
            _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text + from), _mm512_set1_epi8('\n'));
        if (std::popcount(newlines) > 16) {
            out = list_with_avx2(text, from, from + 64, out);
            continue;
        }
        const __m512i places = _mm512_maskz_compress_epi8(newlines, after);
        const __m512i wide =
            _mm512_maskz_cvtepu8_epi32(0xffff, _mm512_maskz_extracti32x4_epi32(0xf, places, 0));
        _mm512_storeu_si512(out, _mm512_add_epi32(wide, _mm512_set1_epi32(static_cast<int>(from))));
        out += std::popcount(newlines);
    }
    return out;
}
#endif

u32* list(const char* text, u32 from, u32 to, u32* out) {
#ifdef __x86_64__
    if (widest_vectors() == Vectors::avx512) return list_with_avx512(text, from, to, out);
    if (widest_vectors() == Vectors::avx2) return list_with_avx2(text, from, to, out);
#endif
    return list_with<PortableSearch>(text, from, to, out);
}

}  // namespace

bool LineStarts::next_piece() {
    if (done_ == text_.size()) return false;
    starts_[0] = starts_[count_];
    const auto from = static_cast<u32>(done_);
    done_ = std::min(done_ + piece_size, text_.size());
    count_ = static_cast<size_t>(list(text_.data(), from, static_cast<u32>(done_), &starts_[1]) -
                                 &starts_[1]);
    // The last window may reach into the padding.
    while (starts_[count_] > done_) --count_;
    return true;
}

}  // namespace cycleprof
