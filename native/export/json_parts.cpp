#include "export/json_parts.h"

#include <fmt/core.h>

namespace cycleprof {

Json cycles(u64 ticks) {
    if (ticks % ticks_per_cycle == 0) return ticks / ticks_per_cycle;
    return static_cast<double>(ticks) / ticks_per_cycle;
}

Json cpi(u64 ticks, u64 instructions) {
    if (instructions == 0) return nullptr;
    return static_cast<double>(ticks) / ticks_per_cycle / static_cast<double>(instructions);
}

Json ratio(u64 part, u64 whole) {
    return whole == 0 ? Json() : Json(static_cast<double>(part) / static_cast<double>(whole));
}

Json address(std::optional<Address> at) {
    return at ? Json(fmt::format("{:#x}", at->value)) : Json();
}

Json joined(std::initializer_list<Json> parts) {
    Json whole = Json::object();
    for (const Json& part : parts) whole.update(part);
    return whole;
}

Json describe(const Source& source) {
    return {{"file", source.file}, {"line", source.line}, {"function", source.function}};
}

Json describe(const Module& module) {
    constexpr std::array kinds{"program", "library", "loader", "kernel", "unknown"};
    const auto if_any = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    return {{"name", module.name},
            {"kind", name_in(kinds, module.kind)},
            {"path", if_any(module.path)},
            {"build_id", if_any(module.build_id)},
            {"bias", module.identity == 0 ? Json() : address(Address{module.bias})}};
}

Json describe(const ObjectName& object) {
    return joined({{{"name", object.name}, {"kind", name_in(kind_names, object.kind)}},
                   describe(object.source)});
}

Json if_known(const Ability& ability, const Json& value) { return ability ? value : Json(); }

Json JsonParts::if_culprits(const Json& value) const {
    return tells_.misses || tells_.mispredicts ? value : Json();
}

Json JsonParts::write(const Coverage& coverage) const {
    return {{"first_cycle", coverage.first_cycle},
            {"last_cycle", coverage.last_cycle},
            {"cycles", cycles(coverage.ticks)},
            {"memory_cycles", if_known(tells_.misses, coverage.memory_cycles)},
            {"whole_run", coverage.is_whole_run},
            {"focus", coverage.focus}};
}

Json JsonParts::if_fills(const Json& value) const { return has_fills_ ? value : Json(); }

Json JsonParts::fill_kinds(const AccessCost& cost) const {
    Json kinds;
    for (size_t kind = 1; kind < fill_kind_count; ++kind)
        kinds[fill_names[kind]] = if_fills(cost.fills[kind]);
    return kinds;
}

Json JsonParts::counts(const AccessCost& cost) const {
    return {{"loads", if_known(tells_.accesses, cost.loads)},
            {"stores", if_known(tells_.accesses, cost.stores)},
            {"atomics", if_known(tells_.accesses, cost.atomics)},
            {"load_misses", if_known(tells_.misses, cost.load_misses)},
            {"line_fills", if_fills(cost.line_fills())}};
}

Json JsonParts::write(const AccessCost& cost) const {
    Json json = counts(cost);
    json["stall_cycles"] = if_known(tells_.misses, cost.stall_cycles);
    return json;
}

Json JsonParts::write(const Cost& cost) const {
    const Json causes{{"base", cycles(cost.base_ticks)},
                      {"memory", if_known(tells_.misses, cost.causes[Cause::memory])},
                      {"branch", if_known(tells_.mispredicts, cost.causes[Cause::branch])},
                      {"frontend", if_known(tells_.stages, cost.causes[Cause::frontend])},
                      {"core", cost.core_cycles()}};
    Json core;
    for (auto cause = static_cast<size_t>(Cause::dependency); cause < cause_count; ++cause)
        core[cause_names[cause]] = is_retimed_ ? Json(cost.causes.cycles[cause]) : Json();
    return joined({{{"cycles", cycles(cost.ticks())}, {"instructions", cost.instructions}},
                   counts(cost.access),
                   {{"mispredicts", if_known(tells_.mispredicts, cost.mispredicts)},
                    {"flops", if_known(tells_.flops, cost.flops)},
                    {"causes", causes},
                    {"core_causes", core},
                    {"caused_cycles", if_culprits(cost.caused)}}});
}

Json JsonParts::write(const CodeRow& row) const {
    Json json = joined({describe(row.source),
                        {{"name", row.name},
                         {"symbol", row.symbol},
                         {"pc", address(row.pc)},
                         {"thread", row.thread}},
                        write(row.cost),
                        {{"executions", row.executions},
                         {"culprit", row.culprit ? write(*row.culprit) : Json()}}});
    if (row.is_branch && !tells_.mispredicts) json["caused_cycles"] = nullptr;
    if (const auto& loop = row.loop) {
        const auto if_entered = [&](u64 trips) {
            return loop->entries == 0 ? Json() : Json(trips);
        };
        json.update({{"depth", loop->depth},
                     {"entries", loop->entries},
                     {"iterations", loop->iterations},
                     {"trips", ratio(loop->iterations, loop->entries)},
                     {"min_trips", if_entered(loop->least_trips)},
                     {"max_trips", if_entered(loop->most_trips)},
                     {"cycles_per_iteration", cpi(row.cost.ticks(), loop->iterations)},
                     {"self_cycles", cycles(loop->self_ticks)}});
    }
    json["module"] = row.module;  // Last, as it is in CSV, whose columns keep their places.
    return json;
}

Json JsonParts::write(const ObjectRow& row) const {
    return joined(
        {describe(row.object), {{"size", row.size}, {"blocks", row.blocks}}, write(row.cost)});
}

Json JsonParts::write(const BlameRow& row) {
    return joined({describe(row.source),
                   {{"pc", address(row.pc)},
                    {"cause", name_in(cause_names, row.cause)},
                    {"object", row.object},
                    {"cycles", row.cycles}}});
}
}  // namespace cycleprof
