#pragma once

#include <optional>

#include "base/types.h"

namespace cycleprof {

using Register = u8;
inline constexpr Register no_register = 255;

/// Stored in the index: add at the end only.
enum class Operation : u8 {
    none,
    add,
    subtract,
    subtract_from,
    multiply,
    bit_and,
    bit_or,
    bit_xor,
    and_not,
    or_not,
    shift_left,
    shift_right,
    shift_right_signed,
    address,  ///< The sum is the op's address, and not its result.
};

/// How an op's first result follows from its registers, for a trace that hides it:
/// `left OPERATION right`, in `bits` bits.
struct Formula {
    i64 immediate = 0;  ///< Stands in for an absent `right`.
    Operation operation = Operation::none;
    u8 bits = 64;
    Register left = no_register;  ///< 0 if absent.
    Register right = no_register;
    // `right` is first extended from its low bits, and then shifted.
    u8 extend_bits = 64;
    bool extends_sign = false;
    Operation shift = Operation::shift_left;
    u8 shift_amount = 0;

    /// The low `bits` bits; nothing if there is no formula.
    [[nodiscard]] std::optional<u64> apply(u64 left_value, u64 right_value) const;
    /// The register whose low `bits` bits are the result less `immediate`, or `no_register`.
    [[nodiscard]] Register sole_addend() const;
    [[nodiscard]] bool is_well_formed() const {
        return bits >= 1 && bits <= 64 && extend_bits >= 1 && extend_bits <= 64;
    }
};

}  // namespace cycleprof
