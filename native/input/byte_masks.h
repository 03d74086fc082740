// Word- and vector-wide looks at text. All of them read past the bytes of interest, into a chunk's
// padding at most.
#pragma once

#include <bit>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/types.h"

namespace cycleprof {

static_assert(std::endian::native == std::endian::little);

/// Bit i is set if `bytes[i]` is `wanted`.
inline u64 find_in_64_bytes_portably(const char* bytes, char wanted) {
    u64 mask = 0;
    for (unsigned at = 0; at < 64; ++at) mask |= static_cast<u64>(bytes[at] == wanted) << at;
    return mask;
}

inline u64 find_in_64_bytes(const char* bytes, char wanted) {
#ifdef __SSE2__
    u64 mask = 0;
    for (unsigned at = 0; at < 64; at += 16) {
        const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
        const int found = _mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted)));
        mask |= static_cast<u64>(found) << at;
    }
    return mask;
#else
    return find_in_64_bytes_portably(bytes, wanted);
#endif
}

struct Digits {
    u32 value;
    u32 count;
};

/// The decimal number at `text`, up to its first 8 digits, with no branch.
inline Digits read_digits(const char* text) {
    constexpr u64 each_byte = 0x0101010101010101;
    u64 word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= each_byte * '0';
    const u64 others = ((word + each_byte * 0x76) | word) & each_byte * 0x80;
    const auto count = static_cast<u32>(std::countr_zero(others)) / 8;
    // Two shifts, since one of 64 bits is undefined.
    word = word << (8 - count) * 4 << (8 - count) * 4;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return {static_cast<u32>(word * 10000 + (word >> 32)), count};
}

}  // namespace cycleprof
