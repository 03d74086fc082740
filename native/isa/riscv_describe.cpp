#include "isa/assembly.h"
#include "isa/riscv.h"
#include "isa/riscv_compressed.h"

namespace cycleprof {
namespace {

bool is_link(Register name) { return name == 1 || name == 5; }

Register integer_at(u32 word, unsigned low) {
    const auto name = static_cast<Register>(word >> low & 31);
    return name == 0 ? no_register : name;
}

/// Of an extension that is not in our tables, the major opcode still tells what it writes.
std::optional<Decoded> describe_by_opcode(u32 word) {
    Decoded decoded;
    StaticOp& op = decoded.op;
    const Register result = integer_at(word, 7);
    const u32 funct3 = word >> 12 & 7;
    switch (word & 0x7f) {
        case 0x33:
        case 0x3b: op.add_source(integer_at(word, 20)); [[fallthrough]];
        case 0x13:
        case 0x1b:
            op.add_source(integer_at(word, 15));
            op.add_result(result);
            op.shown = result == no_register ? Shown::nothing : Shown::result;
            return decoded;
        case 0x07:
        case 0x27:
            op.access = (word & 0x20) == 0 ? Access::load : Access::store;
            op.add_source(integer_at(word, 15));
            if (funct3 == 1 && op.access == Access::load)
                op.add_result(first_float_register + (word >> 7 & 31));
            return decoded;
        case 0x57: {
            const bool gives_scalar = word >> 26 == 0x10;
            if (funct3 == 7 || (funct3 == 2 && gives_scalar)) op.add_result(result);
            if (funct3 == 1 && gives_scalar) op.add_result(first_float_register + (word >> 7 & 31));
            op.flops_vary = (funct3 == 1 || funct3 == 5) && !gives_scalar;
            return decoded;
        }
        default: return std::nullopt;
    }
}

void describe_flow(const Instruction& instruction, Address pc, Decoded& decoded) {
    StaticOp& op = decoded.op;
    op.op_class = instruction.effect == Effect::branch ? OpClass::branch : OpClass::jump;
    if (instruction.effect != Effect::jump_register)
        decoded.target = pc + static_cast<u64>(instruction.immediate);
    // An entry of the PLT jumps with its own address in t1, and nothing returns there.
    op.flow = instruction.effect == Effect::branch ? Flow::branch
              : is_link(instruction.result)        ? Flow::call
              : is_link(instruction.sources[0])    ? Flow::ret
                                                   : Flow::jump;
}

void describe_access(const Instruction& instruction, Decoded& decoded) {
    StaticOp& op = decoded.op;
    op.op_class = op.access == Access::store ? OpClass::store : OpClass::load;
    op.formula = {.immediate = instruction.immediate,
                  .operation = Operation::address,
                  .bits = instruction.bits,
                  .left = instruction.sources[0]};
    op.add_source(instruction.sources[0]);
    // An atomic's operand is its second source, even if it is its address too.
    if (op.access == Access::atomic && instruction.sources[1] != no_register)
        op.sources[op.source_count++] = instruction.sources[1];
    decoded.data = {op.access == Access::store ? instruction.sources[1] : instruction.result};
}

Formula formula_of(const Instruction& instruction, Address pc) {
    Formula formula{.immediate = instruction.immediate,
                    .bits = instruction.bits,
                    .left = instruction.sources[0]};
    switch (instruction.effect) {
        case Effect::add_pc: formula.immediate += static_cast<i64>(pc.value); [[fallthrough]];
        case Effect::add: formula.operation = Operation::add; break;
        case Effect::bit_and: formula.operation = Operation::bit_and; break;
        case Effect::bit_or: formula.operation = Operation::bit_or; break;
        case Effect::bit_xor: formula.operation = Operation::bit_xor; break;
        case Effect::shift_left: formula.operation = Operation::shift_left; break;
        case Effect::shift_right: formula.operation = Operation::shift_right; break;
        default: break;
    }
    return formula;
}

Decoded describe_known(const Instruction& instruction, u32 word, Address pc) {
    const MnemonicTraits traits =
        find_riscv_mnemonic(instruction.mnemonic).value_or(MnemonicTraits{});
    Decoded decoded;
    StaticOp& op = decoded.op;
    op.set_mnemonic(instruction.mnemonic);
    op.access = traits.access;
    op.access_size = traits.access_size;
    op.flops = traits.flops;
    if (op.access != Access::none) {
        describe_access(instruction, decoded);
        return decoded;
    }
    if (instruction.has_implicit_operands) {
        op.op_class = OpClass::system;
        if (instruction.mnemonic == "ecall") op.flow = Flow::system_call;
        const Register result = op.flow == Flow::next ? integer_at(word, 7) : riscv64.return_value;
        if (result != no_register) op.clobbered = u64{1} << result;
        return decoded;
    }
    op.op_class = instruction.mnemonic.starts_with('f') ? OpClass::float_add : OpClass::integer;
    for (const Register source : instruction.sources) op.add_source(source);
    op.add_result(instruction.result);
    if (traits.flow != Flow::next) describe_flow(instruction, pc, decoded);
    if (instruction.result == no_register) return decoded;
    op.shown = Shown::result;
    op.formula = formula_of(instruction, pc);
    return decoded;
}

}  // namespace

std::optional<Decoded> describe_riscv(std::string_view code, Address pc, unsigned register_bits) {
    u32 stored = 0;
    const size_t size = code.copy(reinterpret_cast<char*>(&stored), sizeof stored);
    const u8 length = (stored & 3) == 3 ? 4 : 2;
    const std::optional<u32> word =
        length == 4 ? stored : expand_riscv(static_cast<u16>(stored), register_bits);
    if (size < length || !word) return std::nullopt;
    const std::optional<Instruction> instruction = riscv64.decode(*word, register_bits);
    std::optional<Decoded> decoded =
        instruction ? describe_known(*instruction, *word, pc) : describe_by_opcode(*word);
    if (decoded) decoded->op.length = length;
    return decoded;
}

}  // namespace cycleprof
