#include "isa/isa.h"

#include <algorithm>

#include "isa/aarch64.h"
#include "isa/alpha.h"
#include "isa/arm.h"
#include "isa/riscv.h"
#include "isa/x86_64.h"

namespace cycleprof {
namespace {

constexpr std::array all_isas{&riscv64, &riscv32, &alpha, &x86_64, &aarch64, &arm};

std::optional<u64> evaluate_in_full_width(const Instruction& instruction, Address pc, u64 source) {
    const auto immediate = static_cast<u64>(instruction.immediate);
    const unsigned bits = instruction.bits;
    switch (instruction.effect) {
        case Effect::add: return source + immediate;
        case Effect::bit_and: return source & immediate;
        case Effect::bit_or: return source | immediate;
        case Effect::bit_xor: return source ^ immediate;
        case Effect::less: return sign_extend(source, bits) < instruction.immediate ? 1 : 0;
        case Effect::less_unsigned:
            return low_bits(source, bits) < low_bits(immediate, bits) ? 1 : 0;
        case Effect::shift_left: return source << immediate % bits;
        case Effect::shift_right: return low_bits(source, bits) >> immediate % bits;
        case Effect::shift_right_signed: return sign_extend(source, bits) >> immediate % bits;
        case Effect::add_pc: return pc.value + immediate;
        case Effect::computed: return instruction.compute(source, immediate);
        default: return std::nullopt;
    }
}

}  // namespace

const Isa* find_isa(std::string_view name) {
    for (const Isa* isa : all_isas)
        if (isa->name == name) return isa;
    return nullptr;
}

const Isa* find_isa(u16 elf_machine, u8 pointer_size) {
    for (const Isa* isa : all_isas)
        if (isa->elf_machine == elf_machine && isa->pointer_size == pointer_size) return isa;
    return nullptr;
}

const SystemCall* find_system_call(const Isa& isa, u64 number) {
    const auto found = std::ranges::find(isa.system_calls, number, &SystemCall::number);
    return found == isa.system_calls.end() ? nullptr : &*found;
}

std::optional<MnemonicTraits> find_mnemonic(std::string_view mnemonic) {
    if (const auto traits = find_riscv_mnemonic(mnemonic)) return traits;
    return find_alpha_mnemonic(mnemonic);
}

std::optional<u64> evaluate(const Instruction& instruction, Address pc, u64 source) {
    const std::optional<u64> result = evaluate_in_full_width(instruction, pc, source);
    if (!result) return std::nullopt;
    return sign_extend(*result, instruction.bits);
}

}  // namespace cycleprof
