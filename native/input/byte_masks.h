// Word- and vector-wide looks at text. They read past the bytes of interest, into a chunk's
// padding at most.
#pragma once

#include <bit>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/types.h"
#include "input/processor.h"

namespace cycleprof {

static_assert(std::endian::native == std::endian::little);

inline constexpr u64 each_byte = 0x0101010101010101;

template <typename Word>
Word load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

struct PortableSearch {
    /// Bit i is set if `bytes[i]` is `wanted`.
    static u64 find_in_64_bytes(const char* bytes, char wanted) {
        constexpr u64 low_sevens = 0x7f7f7f7f7f7f7f7f;
        u64 mask = 0;
        for (unsigned at = 0; at < 64; at += 8) {
            const u64 word = load<u64>(bytes + at) ^ each_byte * static_cast<u8>(wanted);
            const u64 zeros = ~(((word & low_sevens) + low_sevens) | word | low_sevens);
            mask |= (zeros >> 7) * 0x0102040810204080 >> 56 << at;
        }
        return mask;
    }

    /// Where two texts first differ, or 32 if they agree that far.
    static u32 first_difference(const char* one, const char* other) {
        for (u32 at = 0; at < 32; at += 8)
            if (const u64 bits = load<u64>(one + at) ^ load<u64>(other + at))
                return at + static_cast<u32>(std::countr_zero(bits)) / 8;
        return 32;
    }
};

#ifdef __x86_64__
struct Avx2Search {
    CYCLEPROF_AVX2 static u64 find_in_64_bytes(const char* bytes, char wanted) {
        const __m256i pattern = _mm256_set1_epi8(wanted);
        return same_bytes(bytes, pattern) | same_bytes(bytes + 32, pattern) << 32;
    }

    CYCLEPROF_AVX2 static u32 first_difference(const char* one, const char* other) {
        return static_cast<u32>(std::countr_zero(
            ~same_bytes(one, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(other)))));
    }

private:
    CYCLEPROF_AVX2 static u64 same_bytes(const char* bytes, __m256i other) {
        const __m256i loaded = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
        return static_cast<u32>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(loaded, other)));
    }
};
#endif

struct Digits {
    u32 value;
    u32 count;
};

/// The decimal number at `text`, up to its first 8 digits, with no branch.
inline Digits read_digits(const char* text) {
    u64 word = load<u64>(text) ^ each_byte * '0';
    const u64 others = ((word + each_byte * 0x76) | word) & each_byte * 0x80;
    const auto count = static_cast<u32>(std::countr_zero(others)) / 8;
    // Two shifts, since one of 64 bits is undefined.
    word = word << (8 - count) * 4 << (8 - count) * 4;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return {static_cast<u32>(word * 10000 + (word >> 32)), count};
}

}  // namespace cycleprof
