#include "analysis/modules/module_ops.h"

#include <unordered_map>

#include "analysis/decoding/decode_ops.h"

namespace cycleprof {
namespace {

std::vector<StaticOp> decode_all(std::span<const StaticOp> raw, const ModuleLayout& layout) {
    std::vector<Placement> placements;
    for (const ProcessModules& process : layout.processes)
        for (const u32 module : process.modules)
            placements.push_back({process.code_spaces, layout.modules.file(module)});
    std::vector<StaticOp> ops;
    ops.reserve(raw.size());
    for (const DecodedOp& decoded : decode_ops(raw, placements, placements_by_op(raw, placements)))
        ops.push_back(decoded.op);
    return ops;
}

u32 module_at_the_time(OpId op, Address pc, const ModuleLayout& layout) {
    for (const auto& [module, lifetime] : layout.lifetimes)
        if (lifetime.first_op <= op && op < lifetime.end_op &&
            layout.modules[module].extent.contains(pc))
            return module;
    return no_id;
}

std::vector<u16> modules_by_op(std::span<const StaticOp> ops, ModuleLayout& layout) {
    std::vector<u16> modules;
    modules.reserve(ops.size());
    for (const StaticOp& op : ops) {
        ProcessModules& process = layout.processes[layout.process_of_thread[op.module]];
        u32 module = layout.lifetimes.empty()
                         ? layout.modules.find(op.pc, process.modules)
                         : module_at_the_time(static_cast<OpId>(modules.size()), op.pc, layout);
        if (module == no_id) {
            if (process.unknown == no_id)
                process.unknown = layout.modules.add(unknown_module(op.pc));
            module = process.unknown;
            layout.modules[module].reach_over(op.pc);
        }
        modules.push_back(static_cast<u16>(module));
    }
    return modules;
}

}  // namespace

ModuleOps without_repeats(std::span<const StaticOp> ops) {
    ModuleOps merged;
    std::unordered_map<std::string_view, OpId> numbers;
    for (const StaticOp& op : ops) {
        const auto [entry, added] =
            numbers.try_emplace({reinterpret_cast<const char*>(&op), sizeof op}, merged.ops.size());
        if (added) merged.ops.push_back(op);
        merged.numbers.push_back(entry->second);
    }
    if (merged.ops.size() == ops.size()) merged.numbers.clear();
    return merged;
}

std::optional<ModuleOps> put_into_modules(const Records& records, ModuleLayout& layout) {
    const std::span<const StaticOp> traced = records.ops();
    const bool decodes = !records.trace().traits.describes_ops && layout.modules.size() != 0;
    const std::vector<u16> modules = modules_by_op(traced, layout);
    if (!decodes && std::ranges::equal(modules, traced, {}, {}, &StaticOp::module))
        return std::nullopt;

    std::vector<StaticOp> ops =
        decodes ? decode_all(traced, layout) : std::vector(traced.begin(), traced.end());
    for (OpId op = 0; op < ops.size(); ++op) ops[op].module = modules[op];
    const bool has_one_space =
        std::ranges::all_of(traced, [](const StaticOp& op) { return op.module == 0; });
    return has_one_space ? ModuleOps{std::move(ops)} : without_repeats(ops);
}

}  // namespace cycleprof
