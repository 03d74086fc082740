#include "samples/function_code.h"

#include <elf.h>

#include <set>

namespace cycleprof {

std::vector<CodeLine> disassemble_function(const ElfFile& elf, AddressRange code) {
    constexpr u64 largest_function = 1 << 20;
    const bool is_x86 = elf.machine() == EM_X86_64;
    if (code.size > largest_function || (!is_x86 && elf.machine() != EM_AARCH64)) return {};
    std::vector<CodeLine> lines;
    std::set<Address> targets;
    for (Address pc = code.start; code.contains(pc); pc = pc + lines.back().assembly.length) {
        const std::optional<Assembly> it =
            disassemble(is_x86 ? Dialect::intel : Dialect::a64, elf.bytes_at(pc), pc);
        if (!it) break;
        const bool jumps = starts_with_one_of(it->mnemonic, {"j", "call", "ret", "notrack", "bnd",
                                                             "b.", "cb", "tb"}) ||
                           is_one_of(it->mnemonic, {"b", "bl", "br", "blr"});
        lines.push_back({pc, *it,
                         it->operands.find('[') != std::string::npos &&
                             !is_one_of(it->mnemonic, {"lea", "nop"}),
                         jumps});
        if (!jumps || it->operands.empty()) continue;
        if (const std::optional<i64> target = parse_immediate(split_operands(it->operands).back()))
            targets.insert({static_cast<u64>(*target)});
    }
    for (CodeLine& line : lines) line.is_target = targets.contains(line.pc);
    return lines;
}

}  // namespace cycleprof
