#include "replay/bytecode.h"

#include <algorithm>
#include <vector>

namespace cycleprof {
namespace {

enum Opcode : u8 {
    add = 0x02,
    subtract,
    multiply,
    divide_signed,
    divide_unsigned,
    remainder_signed,
    remainder_unsigned,
    shift_left,
    shift_right_signed,
    shift_right_unsigned,
    logical_not = 0x0e,
    bit_and,
    bit_or,
    bit_xor,
    bit_not,
    equal,
    less_signed,
    less_unsigned,
    extend,
    read_8,
    read_16,
    read_32,
    read_64,
    jump_if = 0x20,
    jump,
    constant_8,
    constant_16,
    constant_32,
    constant_64,
    from_register,
    end,
    duplicate,
    pop,
    zero_extend,
    swap,
    from_variable,
    pick = 0x32,
    rotate,
};

std::optional<u64> apply_binary(u8 opcode, u64 left, u64 right) {
    const auto signed_left = static_cast<i64>(left);
    const auto signed_right = static_cast<i64>(right);
    const bool divides = opcode >= divide_signed && opcode <= remainder_unsigned;
    const bool shifts = opcode >= shift_left && opcode <= shift_right_unsigned;
    const bool overflows = signed_right == -1 && signed_left == std::numeric_limits<i64>::min();
    if ((divides && (right == 0 || overflows)) || (shifts && right >= 64)) return std::nullopt;
    switch (opcode) {
        case add: return left + right;
        case subtract: return left - right;
        case multiply: return left * right;
        case divide_signed: return signed_left / signed_right;
        case divide_unsigned: return left / right;
        case remainder_signed: return signed_left % signed_right;
        case remainder_unsigned: return left % right;
        case shift_left: return left << right;
        case shift_right_signed: return signed_left >> right;
        case shift_right_unsigned: return left >> right;
        case bit_and: return left & right;
        case bit_or: return left | right;
        case bit_xor: return left ^ right;
        case equal: return left == right ? 1 : 0;
        case less_signed: return signed_left < signed_right ? 1 : 0;
        case less_unsigned: return left < right ? 1 : 0;
        default: return std::nullopt;
    }
}

/// Any slip sets `failed_`, and the run then ends with no result.
class Interpreter {
public:
    Interpreter(std::string_view code, BytecodeInputs& inputs) : code_(code), inputs_(inputs) {}

    std::optional<u64> run() {
        constexpr int most_steps = 10'000;
        for (int steps = 0; steps < most_steps && !failed_; ++steps) {
            const auto opcode = static_cast<u8>(operand(1));
            if (opcode == end && !stack_.empty()) return stack_.back();
            execute(opcode);
        }
        return std::nullopt;
    }

private:
    u64 operand(size_t bytes) {
        u64 value = 0;
        for (; bytes > 0 && at_ < code_.size(); --bytes)
            value = value << 8 | static_cast<u8>(code_[at_++]);
        failed_ |= bytes != 0;
        return value;
    }

    u64 take() {
        failed_ |= stack_.empty();
        if (stack_.empty()) return 0;
        const u64 top = stack_.back();
        stack_.pop_back();
        return top;
    }

    void push(std::optional<u64> value) {
        failed_ |= !value;
        stack_.push_back(value.value_or(0));
    }

    void push_copy(u64 depth) {
        push(depth < stack_.size() ? std::optional(stack_[stack_.size() - 1 - depth])
                                   : std::nullopt);
    }

    /// Moves the top item down to the last of `count` places.
    void sink_top(std::ptrdiff_t count) {
        failed_ |= std::ssize(stack_) < count;
        if (!failed_) std::rotate(stack_.end() - count, stack_.end() - 1, stack_.end());
    }

    unsigned width() { return static_cast<unsigned>(std::clamp<u64>(operand(1), 1, 64)); }

    void execute(u8 opcode) {
        if (opcode >= read_8 && opcode <= read_64)
            return push(inputs_.read_memory({{take()}, u64{1} << (opcode - read_8)}));
        if (opcode >= constant_8 && opcode <= constant_64)
            return push(operand(size_t{1} << (opcode - constant_8)));
        switch (opcode) {
            case logical_not: return push(take() == 0 ? 1 : 0);
            case bit_not: return push(~take());
            case extend: return push(sign_extend(take(), width()));
            case zero_extend: return push(low_bits(take(), width()));
            case from_register: return push(inputs_.read_register(operand(2)));
            case from_variable: return push(inputs_.read_variable(operand(2)));
            case duplicate: return push_copy(0);
            case pick: return push_copy(operand(1));
            case swap: return sink_top(2);
            case rotate: return sink_top(3);
            case pop: take(); return;
            case jump:
            case jump_if:
                if (const u64 target = operand(2); opcode == jump || take() != 0) at_ = target;
                return;
            default: break;
        }
        const u64 right = take();
        push(apply_binary(opcode, take(), right));
    }

    std::string_view code_;
    BytecodeInputs& inputs_;
    size_t at_ = 0;
    std::vector<u64> stack_;
    bool failed_ = false;
};

}  // namespace

std::optional<u64> run_bytecode(std::string_view code, BytecodeInputs& inputs) {
    return Interpreter(code, inputs).run();
}

}  // namespace cycleprof
