#include "query/locations.h"

#include <elf.h>

#include <set>

#include "base/error.h"
#include "isa/assembly.h"

namespace cycleprof {

std::optional<u32> module_holding(const Profile& profile, Address address) {
    const ModuleMap& modules = profile.modules();
    for (u32 id = 0; id < modules.size(); ++id) {
        // An index of version 1 did not keep its program's extent.
        const bool may_hold = modules[id].identity != 0 &&
                              (id == main_module || modules[id].extent.contains(address));
        if (!profile.index().is_own(id) || !may_hold) continue;
        const LoadedFile file = modules.file(id);
        if (file ? file.segment_at(address) != nullptr : modules[id].extent.contains(address))
            return id;
    }
    return std::nullopt;
}

std::optional<Location> locate(const Profile& profile, std::string_view module, Address address,
                               std::span<const u64> shown) {
    const Index& index = profile.index();
    const auto is_named = [&](u32 id) {
        return module.empty() || index.modules()[id].name == module;
    };
    if (const std::optional<u32> holder = module_holding(profile, address);
        holder && is_named(*holder))
        return Location{*holder, address};
    std::set<Location> found;
    for (OpId id = 0; id < index.ops().size(); ++id) {
        const StaticOp& op = index.ops()[id];
        const bool is_foreign =
            !index.is_own(op.module) && index.first_thread_with(op.module) != no_id;
        if ((shown.empty() ? op.pc.value : shown[id]) == address.value && is_named(op.module) &&
            !is_foreign)
            found.insert({op.module, op.pc});
    }
    if (found.empty()) return std::nullopt;
    if (found.begin()->module != found.rbegin()->module && module.empty()) {
        fail("{0:#x} may be {1}+{0:#x} or {2}+{0:#x}. Name one of them.", address.value,
             index.modules()[found.begin()->module].name,
             index.modules()[found.rbegin()->module].name);
    }
    return *found.begin();
}

LoadedFile file_with_source(const Profile& profile, std::string_view name) {
    const Index& index = profile.index();
    const ModuleMap& modules = profile.modules();
    const auto has_it = [&](LoadedFile file) {
        return file && !file.program->find_files(name, std::nullopt).empty();
    };
    const LoadedFile own = modules.file(main_module);
    if (modules.size() > 1 && !has_it(own)) {
        std::vector<bool> answers;
        for (const SourceFile& it : index.files())
            answers.push_back(
                SourcePath{index.text(it.path), index.text(it.full_path)}.answers_to(name));
        for (OpId op = 0; op < index.ops().size(); ++op)
            for (u32 id = index.op_origins()[op].place; id != no_id; id = index.places()[id].caller)
                if (answers[index.places()[id].file] && modules.file(index.ops()[op].module))
                    return modules.file(index.ops()[op].module);
        // None of its lines ran.
        for (u32 id = main_module + 1; id < modules.size(); ++id)
            if (!modules[id].is_system && has_it(modules.file(id))) return modules.file(id);
    }
    return {&profile.program(), own.bias};
}

bool is_users_line(const Profile& profile, const SourceLine& line) {
    const Program* owner = file_with_source(profile, line.file.full_path).program;
    for (u32 id = 0; id < profile.modules().size(); ++id)
        if (!profile.modules()[id].is_system && profile.modules().file(id).program == owner)
            return true;
    return false;
}

std::map<Address, std::string> instruction_texts(const Profile& profile, CodeSpan code) {
    constexpr u64 most_bytes = 1 << 20;
    const LoadedFile file = profile.modules().file(code.module);
    const u16 machine = file ? file.elf().machine() : EM_NONE;
    if ((machine != EM_X86_64 && machine != EM_AARCH64) || code.range.size > most_bytes) return {};
    std::map<Address, std::string> texts;
    for (Address pc = code.range.start; code.range.contains(pc);) {
        if (const std::optional<Assembly> found = disassemble(
                machine == EM_X86_64 ? Dialect::intel : Dialect::a64, file.bytes_at(pc), pc)) {
            texts[pc] = found->mnemonic + (found->operands.empty() ? "" : " ") + found->operands;
            pc = pc + found->length;
            continue;
        }
        Address next = code.range.end();
        for (const StaticOp& op : profile.index().ops())
            if (op.module == code.module && op.micro_op == 0 && op.pc > pc)
                next = std::min(next, op.pc);
        pc = next;
    }
    return texts;
}

}  // namespace cycleprof
