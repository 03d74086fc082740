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
    Json json{{"file", source.file}, {"line", source.line}, {"function", source.function}};
    if (source.pc) json["address"] = fmt::format("{:#x}", source.pc->value);
    return json;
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

Json describe(const InstructionMarks& marks) {
    return {{"text", marks.text}, {"asked", marks.is_asked}, {"after_gap", marks.is_after_gap}};
}

Json describe(const ObjectName& object) {
    return joined({{{"name", object.name}, {"kind", name_in(kind_names, object.kind)}},
                   describe(object.source)});
}

Json if_known(const Ability& ability, const Json& value) { return ability ? value : Json(); }

Json JsonParts::if_culprits(const Json& value) const {
    return tells().misses || tells().mispredicts ? value : Json();
}

Json JsonParts::write(const Coverage& coverage) const {
    return {
        {"first_cycle", coverage.first_cycle},
        {"last_cycle", coverage.last_cycle},
        {"cycles", cycles(coverage.ticks)},
        {"memory_cycles", if_known(tells().misses, coverage.memory_cycles)},
        {"whole_run", coverage.is_whole_run},
        {"focus", coverage.focus},
        {"modelled_on", index_.trace().traits.is_modelled ? Json(index_.machine().source) : Json()},
        {"estimated", index_.trace().is_estimated}};
}

Json JsonParts::if_fills(const Json& value) const { return index_.machine().l1d ? value : Json(); }

Json JsonParts::fill_kinds(const AccessCost& cost) const {
    Json kinds;
    for (size_t kind = 1; kind < fill_kind_count; ++kind)
        kinds[fill_names[kind]] = if_fills(cost.fills[kind]);
    return kinds;
}

template <AnyCost T>
void JsonParts::add(const Figure& figure, const T& cost, Json& json) const {
    if (!figure.is_in(Figure::json)) return;
    Json& holder =
        figure.group == Figure::Group::none ? json : json[name_in(group_names, figure.group)];
    Json& value = holder[std::string(figure.key)];
    if (!figure.is_known(index_)) return;
    value = figure.unit == Figure::Unit::ticks ? cycles(figure.of(cost)) : Json(figure.of(cost));
}

Json JsonParts::write(const AccessCost& cost) const {
    Json json;
    for (const Figure& figure : all_figures())
        if (figure.fits_objects()) add(figure, cost, json);
    return json;
}

Json JsonParts::write(const Cost& cost) const {
    Json json;
    for (const Figure& figure : all_figures())
        if (figure.fits_code()) add(figure, cost, json);
    return json;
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
    if (row.is_branch && !tells().mispredicts) json["caused_cycles"] = nullptr;
    if (const auto& loop = row.loop) {
        const auto if_seen_whole = [&](u64 trips) {
            return loop->least_trips > loop->most_trips ? Json() : Json(trips);
        };
        json.update({{"depth", loop->depth},
                     {"entries",
                      loop->entries == 0 && loop->iterations != 0 ? Json() : Json(loop->entries)},
                     {"iterations", loop->iterations},
                     {"trips", ratio(loop->iterations, loop->entries)},
                     {"min_trips", if_seen_whole(loop->least_trips)},
                     {"max_trips", if_seen_whole(loop->most_trips)},
                     {"cycles_per_iteration", cpi(row.cost.ticks(), loop->iterations)},
                     {"self_cycles", cycles(loop->self_ticks)}});
    }
    json["module"] = row.module;  // Last, as it is in CSV, whose columns keep their places.
    return json;
}

Json JsonParts::write(const ObjectRow& row) const {
    Json json = joined(
        {describe(row.object), {{"size", row.size}, {"blocks", row.blocks}}, write(row.cost)});
    if (const std::optional<TypePart>& part = row.part)
        json.update({{"kind", !part->type    ? "unknown"
                              : part->offset ? "field"
                                             : "type"},
                     {"type", part->type},
                     {"field", part->field},
                     {"offset", part->offset}});
    return json;
}

Json JsonParts::write(const BlameRow& row) {
    return joined({describe(row.source),
                   {{"pc", address(row.pc)},
                    {"cause", figure_of(row.cause).key},
                    {"object", row.object},
                    {"cycles", row.cycles}}});
}
}  // namespace cycleprof
