#include "samples/skid.h"

#include "samples/function_code.h"

namespace cycleprof {

Address SkidCorrector::culprit_before(const ElfFile& elf, Address pc) {
    const NamedRange* function = elf.function_at(pc);
    if (function == nullptr) return pc;
    const auto [entry, added] = by_function_.try_emplace(function);
    Steps& steps = entry->second;
    const std::vector<CodeLine> lines =
        added ? disassemble_function(elf, function->range) : std::vector<CodeLine>{};
    for (size_t at = 1; at < lines.size(); ++at) {
        const CodeLine& before = lines[at - 1];
        const std::string& name = before.assembly.mnemonic;
        const bool may_be_slow = before.accesses_memory || name.find("div") != std::string::npos ||
                                 name.find("sqrt") != std::string::npos;
        if (may_be_slow && !before.jumps && !lines[at].is_target) steps[lines[at].pc] = before.pc;
    }
    const auto found = steps.find(pc);
    return found == steps.end() ? pc : found->second;
}

}  // namespace cycleprof
