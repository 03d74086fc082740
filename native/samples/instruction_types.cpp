#include "samples/instruction_types.h"

#include <elf.h>

#include <array>

#include "base/text.h"
#include "samples/function_code.h"

namespace cycleprof {
namespace {

/// DWARF's number for an integer register of 64 bits.
Register pointer_register(std::string_view name, bool is_x86) {
    constexpr auto first_eight =
        std::to_array<std::string_view>({"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"});
    if (const auto* found = std::ranges::find(first_eight, name);
        is_x86 && found != first_eight.end())
        return static_cast<Register>(found - first_eight.begin());
    if (!name.starts_with(is_x86 ? 'r' : 'x')) return no_register;
    return parse_integer<u8>(name.substr(1)).value_or(no_register);
}

struct MemoryOperand {
    std::vector<Register> unscaled;  ///< Either may be the pointer.
    i64 displacement = 0;
    bool is_indexed = false;
};

/// Reads "[rax + rcx*8 - 0x10]" or "[x0, #16]".
MemoryOperand parse_memory(std::string_view text, bool is_x86) {
    text = text.substr(text.find('[') + 1);
    MemoryOperand operand;
    i64 sign = 1;
    for (std::string_view word : split(text.substr(0, text.find(']')), ' ')) {
        if (word.ends_with(',')) word.remove_suffix(1);
        if (word == "+" || word == "-") {
            sign = word == "+" ? 1 : -1;
        } else if (const std::optional<i64> number = parse_immediate(word)) {
            if (is_x86 || !operand.is_indexed) operand.displacement += sign * *number;
        } else {
            operand.is_indexed |=
                !operand.unscaled.empty() || word.find('*') != std::string_view::npos;
            if (const Register name = pointer_register(word, is_x86); name < first_float_register)
                operand.unscaled.push_back(name);
        }
    }
    return operand;
}

u64 offset_within(const TypeShape& shape, i64 offset) {
    const auto size = static_cast<i64>(shape.size);
    const bool is_in_a_neighbour = offset < 0 || !shape.is_aggregate;
    return static_cast<u64>(is_in_a_neighbour ? (offset % size + size) % size : offset);
}

bool writes_no_register(std::string_view mnemonic, std::span<const std::string_view> operands) {
    return starts_with_one_of(mnemonic, {"cmp", "test", "tst", "j", "b.", "cb", "tb", "nop"}) ||
           (mnemonic == "mov" && operands.size() == 2 && operands[0].ends_with(']'));
}

}  // namespace

void InstructionTypes::read_function(const Program& program, AddressRange code,
                                     std::map<Address, Field>& fields) {
    const bool is_x86 = program.elf().machine() == EM_X86_64;
    std::array<const TypeShape*, first_float_register> loaded{};
    for (const CodeLine& line : disassemble_function(program.elf(), code)) {
        const Assembly& it = line.assembly;
        if (line.is_target) loaded = {};
        const auto pointer_in = [&](Register name) {
            const TypeShapes::Pointer declared = shapes_.pointer_in(program, line.pc, name);
            return declared.shape != nullptr ? declared : TypeShapes::Pointer{loaded.at(name)};
        };
        const TypeShape* result = nullptr;
        const std::vector<std::string_view> operands = split_operands(it.operands);
        const MemoryOperand memory =
            line.accesses_memory ? parse_memory(it.operands, is_x86) : MemoryOperand{};
        for (const Register base : memory.unscaled) {
            const auto [shape, bias] = pointer_in(base);
            if (shape == nullptr) continue;
            const u64 offset = offset_within(*shape, memory.displacement - bias);
            const TypeShape::Slot* slot = shape->slot_at(offset, sizeof(u64));
            if (slot == nullptr) continue;
            fields[line.pc] = {shape, slot};
            result = shapes_.pointee_at(*shape, *slot, offset);
        }
        const bool moves = is_one_of(it.mnemonic, {"mov", "ldr", "ldur"}) && operands.size() == 2;
        if (const Register from = moves ? pointer_register(operands[1], is_x86) : no_register;
            from < loaded.size())
            result = pointer_in(from).bias == 0 ? pointer_in(from).shape : nullptr;
        const Register to = operands.empty() ? no_register : pointer_register(operands[0], is_x86);
        if (moves && to < loaded.size()) {
            loaded.at(to) = result;
        } else if (!writes_no_register(it.mnemonic, operands)) {
            loaded = {};  // It may be any of them.
        }
    }
}

InstructionTypes::Field InstructionTypes::field_at(const Program& program, Address pc) {
    const NamedRange* function = program.elf().function_at(pc);
    if (function == nullptr || program.function_scope(pc) == nullptr) return {};
    const auto [entry, added] = by_function_.try_emplace(function);
    if (added) read_function(program, function->range, entry->second);
    const auto found = entry->second.find(pc);
    return found == entry->second.end() ? Field{} : found->second;
}

}  // namespace cycleprof
