#include "samples/skid.h"

#include <elf.h>

#include "isa/assembly.h"

namespace cycleprof {
namespace {

bool jumps(const Assembly& it) {
    return starts_with_one_of(it.mnemonic,
                              {"j", "call", "ret", "notrack", "bnd", "b.", "cb", "tb"}) ||
           is_one_of(it.mnemonic, {"b", "bl", "br", "blr"});
}

bool may_be_slow(const Assembly& it) {
    const auto has = [](const std::string& text, std::string_view part) {
        return text.find(part) != std::string::npos;
    };
    return (has(it.operands, "[") && !is_one_of(it.mnemonic, {"lea", "nop"})) ||
           has(it.mnemonic, "div") || has(it.mnemonic, "sqrt");
}

}  // namespace

Address SkidCorrector::culprit_before(const ElfFile& elf, Address pc) {
    constexpr u64 largest_function = 1 << 20;
    const NamedRange* function = elf.function_at(pc);
    const bool is_x86 = elf.machine() == EM_X86_64;
    if (function == nullptr || function->range.size > largest_function ||
        (!is_x86 && elf.machine() != EM_AARCH64))
        return pc;
    const auto [entry, added] = by_function_.try_emplace(function);
    Steps& steps = entry->second;
    std::vector<Address> targets;
    for (Address at = function->range.start; added && function->range.contains(at);) {
        const std::optional<Assembly> it =
            disassemble(is_x86 ? Dialect::intel : Dialect::a64, elf.bytes_at(at), at);
        if (!it) break;
        if (!jumps(*it)) {
            if (may_be_slow(*it)) steps[at + it->length] = at;
        } else if (const auto operands = split_operands(it->operands); !operands.empty()) {
            if (const std::optional<i64> target = parse_immediate(operands.back()))
                targets.push_back({static_cast<u64>(*target)});
        }
        at = at + it->length;
    }
    for (const Address target : targets) steps.erase(target);
    const auto found = steps.find(pc);
    return found == steps.end() ? pc : found->second;
}

}  // namespace cycleprof
