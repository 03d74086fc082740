#include "isa/linux_abi.h"

#include <elf.h>

#include <algorithm>
#include <bit>

#include "isa/assembly.h"

namespace cycleprof {
namespace {

u32 word_at(std::string_view code) {
    u32 word = 0;
    code.copy(reinterpret_cast<char*>(&word), sizeof word);
    return word;
}

/// `jmp *slot(%rip)`, which may follow an `endbr64` and a `bnd` prefix.
std::optional<Address> x86_slot(std::string_view code, Address pc) {
    size_t at = code.starts_with("\xf3\x0f\x1e\xfa") ? 4 : 0;
    at += code.substr(at).starts_with('\xf2') ? 1 : 0;
    if (!code.substr(at).starts_with("\xff\x25")) return std::nullopt;
    return pc + at + 6 + static_cast<u64>(sign_extend(word_at(code.substr(at + 2)), 32));
}

/// An operand such as `fs:[0x28]`.
std::optional<ThreadPointerUse> x86_use(std::string_view code, bool /*is_thumb*/) {
    constexpr char fs_prefix = 0x64;
    constexpr std::string_view segment = "fs:[";
    if (code.substr(0, 4).find(fs_prefix) == std::string_view::npos) return std::nullopt;
    const std::optional<Assembly> assembly = disassemble(Dialect::intel, code, {});
    const size_t at = assembly ? assembly->operands.find(segment) : std::string::npos;
    if (at == std::string::npos) return std::nullopt;
    const std::string_view rest = std::string_view(assembly->operands).substr(at + segment.size());
    const std::optional<i64> offset = parse_immediate(rest.substr(0, rest.find(']')));
    if (!offset) return std::nullopt;
    // Capstone prints a negative one in 32 bits if the operand has 32.
    return ThreadPointerUse{.offset = sign_extend(static_cast<u64>(*offset), 32)};
}

/// `mrs Xt, tpidr_el0`.
std::optional<ThreadPointerUse> aarch64_use(std::string_view code, bool /*is_thumb*/) {
    const u32 word = word_at(code);
    if ((word & ~0x1fU) != 0xd53bd040) return std::nullopt;
    return ThreadPointerUse{static_cast<Register>(word & 0x1f)};
}

/// `mrc p15, 0, Rt, c13, c0, 3`.
std::optional<ThreadPointerUse> arm_use(std::string_view code, bool is_thumb) {
    const u32 word = std::rotl(word_at(code), is_thumb ? 16 : 0);
    if ((word & 0xffff0fff) != 0xee1d0f70) return std::nullopt;
    return ThreadPointerUse{static_cast<Register>(word >> 12 & 0xf)};
}

constexpr auto abis = std::to_array<LinuxAbi>({
    {EM_X86_64,
     "x86_64-linux-gnu",
     R_X86_64_JUMP_SLOT,
     R_X86_64_IRELATIVE,
     16,
     {16, 16},
     x86_slot,
     true,
     0,
     no_register,
     x86_use},
    {EM_AARCH64,
     "aarch64-linux-gnu",
     R_AARCH64_JUMP_SLOT,
     R_AARCH64_IRELATIVE,
     32,
     {16, 24},
     nullptr,
     false,
     16,
     no_register,
     aarch64_use},
    {EM_ARM,
     "arm-linux-gnueabihf",
     R_ARM_JUMP_SLOT,
     R_ARM_IRELATIVE,
     20,
     {12, 16},
     nullptr,
     false,
     8,
     no_register,
     arm_use},
    {EM_RISCV,
     "riscv64-linux-gnu",
     R_RISCV_JUMP_SLOT,
     R_RISCV_IRELATIVE,
     32,
     {16, 16},
     nullptr,
     false,
     0,
     4},
});

}  // namespace

const LinuxAbi* find_linux_abi(u16 elf_machine) {
    const auto* found = std::ranges::find(abis, elf_machine, &LinuxAbi::elf_machine);
    return found == abis.end() ? nullptr : found;
}

}  // namespace cycleprof
