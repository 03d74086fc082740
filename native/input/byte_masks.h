// Word- and vector-wide looks at text. They read past the bytes of interest, into a chunk's
// padding at most.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string_view>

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

    /// Any number for no bits.
    static u32 lowest_bit(u64 bits) {
        return static_cast<u32>(std::countr_zero(bits | u64{1} << 63));
    }
};

#ifdef __x86_64__
struct Avx2Search {
    CYCLEPROF_AVX2 static u64 find_in_64_bytes(const char* bytes, char wanted) {
        const __m256i pattern = _mm256_set1_epi8(wanted);
        return same_bytes(bytes, pattern) | same_bytes(bytes + 32, pattern) << 32;
    }

    CYCLEPROF_AVX2 static u32 lowest_bit(u64 bits) { return static_cast<u32>(_tzcnt_u64(bits)); }

private:
    CYCLEPROF_AVX2 static u64 same_bytes(const char* bytes, __m256i other) {
        const __m256i loaded = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
        return static_cast<u32>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(loaded, other)));
    }
};
#endif

struct Digits {
    u64 value;
    u32 count;
};

/// Of 8 bytes less '0' each, the top bit of those that were no digits.
inline u64 non_digits(u64 word) { return ((word + each_byte * 0x76) | word) & each_byte * 0x80; }

/// Of 8 digits less '0' each.
inline u64 value_of_digits(u64 word) {
    word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (word * (u64{10000} << 32 | 1)) >> 32;
}

inline Digits read_8_digits(const char* text) {
    const u64 word = load<u64>(text) ^ each_byte * '0';
    const auto count = static_cast<u32>(std::countr_zero(non_digits(word))) / 8;
    // Two shifts, since one of 64 bits is undefined.
    return {value_of_digits(word << (8 - count) * 4 << (8 - count) * 4), count};
}

inline constexpr u32 most_digits = 16;

/// The decimal number at `text`, up to its first `most_digits`.
[[gnu::always_inline]] inline Digits read_digits(const char* text) {
    static constexpr std::array<u64, 9> powers{1,      10,      100,      1000,     10000,
                                               100000, 1000000, 10000000, 100000000};
    const Digits first = read_8_digits(text);
    if (first.count != 8 || static_cast<u8>(text[8] - '0') > 9) return first;
    const Digits more = read_8_digits(text + 8);
    return {first.value * powers[more.count] + more.value, 8 + more.count};
}

}  // namespace cycleprof
