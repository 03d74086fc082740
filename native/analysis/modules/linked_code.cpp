#include "analysis/modules/linked_code.h"

#include "base/error.h"
#include "program/dynamic_linking.h"

namespace cycleprof {
namespace {

constexpr std::string_view entry_suffix = "@plt";

}  // namespace

LinkedCode::LinkedCode(std::span<const StaticOp> ops, size_t thread_count, ModuleMap& modules,
                       CatalogBuilder& catalog)
    : ops_(ops), modules_(modules), catalog_(catalog), passages_(thread_count) {
    std::vector<std::vector<NamedRange>> entries(modules.size());
    for (u32 module = 0; module < modules.size(); ++module)
        if (const LoadedFile file = modules.file(module)) entries[module] = plt_entries(file.elf());

    for (OpId id = 0; id < ops.size(); ++id) {
        const StaticOp& op = ops[id];
        catalog.add_op({op.module, op.pc});
        const LoadedFile file = modules.file(op.module);
        if (!file) continue;
        const OpOrigin origin = catalog.origin(id);
        if (origin.function == no_id) {
            name_nameless(id, entries[op.module]);
        } else if (const Function& function = catalog.function(origin.function);
                   modules[op.module].kind != Module::Kind::program && origin.place == no_id &&
                   file.elf().is_resolver(file.in_file(function.start))) {
            // Its symbol is what the user calls the function that it chooses.
            const std::string name = catalog.text(function.name);
            if (!name.ends_with(')'))
                catalog.rename_function(origin.function, name + " (resolver)", function.kind);
        }
    }
}

void LinkedCode::name_nameless(OpId op, const std::vector<NamedRange>& entries) {
    const u32 id = ops_[op].module;
    const Module& module = modules_[id];
    const LoadedFile file = modules_.file(id);
    const Address pc = file.in_file(ops_[op].pc);
    if (!entries.empty() && file.elf().is_in_plt(pc)) {
        const NamedRange* entry = range_at(entries, pc);
        has_stubs_ = true;
        catalog_.name_function(
            op, id,
            entry != nullptr ? demangle(entry->name) + std::string(entry_suffix)
                             : fmt::format("(PLT of {})", module.name),
            file.in_process(entry != nullptr ? entry->range : AddressRange{pc, 1}),
            Function::Kind::stub);
    } else if (module.kind == Module::Kind::program) {
        return;
    } else if (const std::optional<AddressRange> code = file.elf().unwound_code_at(pc)) {
        catalog_.name_function(op, id, fmt::format("({}+{:#x})", module.name, code->start.value),
                               file.in_process(*code));
    } else {
        catalog_.name_function(op, id, fmt::format("(no symbol in {})", module.name),
                               module.extent);
    }
}

bool LinkedCode::has_no_name(u32 function) const {
    const Function& it = catalog_.function(function);
    return catalog_.text(it.name).starts_with(fmt::format("({}+", modules_[it.module].name));
}

void LinkedCode::follow(const Step& step) {
    Passage& passage = passages_[step.record.thread];
    const OpId last = std::exchange(passage.last, step.record.op);
    const u32 function = catalog_.origin(step.record.op).function;
    const auto is_stub = [&](u32 id) {
        return id != no_id && catalog_.function(id).kind == Function::Kind::stub;
    };
    if (passage.stub == no_id || step.record.is(Record::after_gap)) {
        passage = {is_stub(function) ? function : no_id, 0, passage.last};
        return;
    }

    passage.depth += ops_[last].flow == Flow::call ? 1 : 0;
    if (ops_[last].flow == Flow::ret && passage.depth-- == 0) passage.stub = no_id;
    if (passage.stub == no_id || passage.depth != 0 || is_stub(function)) return;

    // A function's first call goes on through the start of the PLT to the loader, which looks it
    // up.
    const u32 from = catalog_.origin(last).function;
    if (function != no_id && from != no_id &&
        modules_[step.op.module].kind == Module::Kind::loader &&
        catalog_.text(catalog_.function(from).name).starts_with("(PLT")) {
        catalog_.rename_function(function,
                                 has_no_name(function)
                                     ? "_dl_runtime_resolve"
                                     : catalog_.text(catalog_.function(function).name),
                                 Function::Kind::stub);
        return;
    }
    arrive(std::exchange(passage.stub, no_id), step.record.op);
}

void LinkedCode::arrive(u32 stub, OpId op) {
    if (!arrivals_.try_emplace(pair_key(stub, op)).second) return;
    std::string name = catalog_.text(catalog_.function(stub).name);
    const LoadedFile file = modules_.file(ops_[op].module);
    const u32 function = catalog_.origin(op).function;
    if (!file || function == no_id || !name.ends_with(entry_suffix)) return;
    name.resize(name.size() - entry_suffix.size());
    const Address start = file.in_file(ops_[op].pc);
    if (!file.elf().code_named(name).is_indirect || file.elf().is_resolver(start)) return;
    modules_[ops_[op].module].versions[name].insert(start.value);
    if (has_no_name(function)) catalog_.rename_function(function, name, Function::Kind::whole);
}

}  // namespace cycleprof
