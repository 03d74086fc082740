#include "trace/formula.h"

namespace cycleprof {
namespace {

std::optional<u64> compute(Operation operation, u64 left, u64 right, unsigned bits) {
    const u64 distance = right % (bits == 64 ? 64 : 32);
    switch (operation) {
        case Operation::address:
        case Operation::add: return left + right;
        case Operation::subtract: return left - right;
        case Operation::subtract_from: return right - left;
        case Operation::multiply: return left * right;
        case Operation::bit_and: return left & right;
        case Operation::bit_or: return left | right;
        case Operation::bit_xor: return left ^ right;
        case Operation::and_not: return left & ~right;
        case Operation::or_not: return left | ~right;
        case Operation::shift_left: return left << distance;
        case Operation::shift_right: return low_bits(left, bits) >> distance;
        case Operation::shift_right_signed: return sign_extend(left, bits) >> distance;
        default: return std::nullopt;
    }
}

}  // namespace

std::optional<u64> Formula::apply(u64 left_value, u64 right_value) const {
    u64 operand = right == no_register ? static_cast<u64>(immediate) : right_value;
    operand = extends_sign ? static_cast<u64>(sign_extend(operand, extend_bits))
                           : low_bits(operand, extend_bits);
    if (shift_amount != 0) operand = compute(shift, operand, shift_amount, bits).value_or(0);
    const std::optional<u64> result =
        compute(operation, left == no_register ? 0 : left_value, operand, bits);
    return result ? std::optional(low_bits(*result, bits)) : std::nullopt;
}

Register Formula::sole_addend() const {
    const bool adds = operation == Operation::add || operation == Operation::address;
    return adds && right == no_register && shift_amount == 0 ? left : no_register;
}

}  // namespace cycleprof
