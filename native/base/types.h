#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace cycleprof {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using std::size_t;

/// A position on some scale. Positions on different scales do not mix; their distances are plain
/// integers.
template <typename Scale, typename Integer>
struct Position {
    Integer value = 0;

    friend constexpr auto operator<=>(Position, Position) = default;
    friend constexpr Position operator+(Position at, Integer step) { return {at.value + step}; }
    friend constexpr Position operator-(Position at, Integer step) { return {at.value - step}; }
    friend constexpr Integer operator-(Position to, Position from) { return to.value - from.value; }
};

using Cycle = Position<struct CycleScale, i64>;
using Address = Position<struct AddressScale, u64>;
/// Counts retired micro-ops of all threads, in the order that they retired.
using RecordIndex = Position<struct RecordScale, u64>;

inline constexpr Cycle unknown_cycle{std::numeric_limits<i64>::min()};

/// Marks an absent entry wherever tables refer to each other by number.
inline constexpr u32 no_id = std::numeric_limits<u32>::max();

struct AddressRange {
    Address start;
    u64 size = 0;

    [[nodiscard]] constexpr Address end() const { return start + size; }
    [[nodiscard]] constexpr bool contains(Address address) const { return address - start < size; }
    [[nodiscard]] constexpr bool overlaps(AddressRange other) const {
        return (contains(other.start) && other.size != 0) || (other.contains(start) && size != 0);
    }
    friend constexpr bool operator==(AddressRange, AddressRange) = default;
};

/// The low `bits` bits of `value`, for 1 to 64 bits.
constexpr u64 low_bits(u64 value, unsigned bits) { return value & (~u64{0} >> (64 - bits)); }

constexpr i64 sign_extend(u64 value, unsigned bits) {
    return static_cast<i64>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace cycleprof
