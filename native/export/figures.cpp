#include "export/figures.h"

#include "export/json_parts.h"

namespace cycleprof {
namespace {

// Some versions of KCachegrind read no more than 13 events.
constexpr auto figures = std::to_array<Figure>({
    {"cycles", "Cycles", [](const Cost& it) { return it.ticks(); }, ticks_per_cycle},
    {"instructions", "Instructions", [](const Cost& it) { return it.instructions; }},
    {"loads", "Loads", [](const Cost& it) { return it.access.loads; }},
    {"stores", "Stores", [](const Cost& it) { return it.access.stores; }},
    {"load_misses", "Load misses", [](const Cost& it) { return it.access.load_misses; }},
    {"line_fills", "Line fills (modelled)", [](const Cost& it) { return it.access.line_fills(); }},
    {"mispredicts", "Mispredicts", [](const Cost& it) { return it.mispredicts; }},
    {"flops", "FLOP", [](const Cost& it) { return it.flops; }},
    {"memory", "Memory stalls (modelled)", [](const Cost& it) { return it.causes[Cause::memory]; }},
    {"branch", "Branch stalls (modelled)", [](const Cost& it) { return it.causes[Cause::branch]; }},
    {"frontend", "Front-end stalls (modelled)",
     [](const Cost& it) { return it.causes[Cause::frontend]; }},
    {"core", "Core stalls (modelled)", [](const Cost& it) { return it.core_cycles(); }},
    {"caused_cycles", "Cycles caused (modelled)", [](const Cost& it) { return it.caused; }},
});

void add_cells(const Json& row, const std::string& prefix, std::vector<TableCell>& cells) {
    for (const auto& [key, value] : row.items()) {
        if (key == "culprit") continue;
        if (value.is_object()) {
            add_cells(value, key == "core_causes" ? "core_" : "", cells);
        } else if (value.is_string()) {
            cells.push_back({prefix + key, value.get<std::string>(), true});
        } else {
            cells.push_back({prefix + key, value.is_null() ? "" : value.dump()});
        }
    }
}

}  // namespace

std::vector<Figure> known_figures(const Index& index) {
    std::vector<TableCell> cells;
    add_cells(JsonParts(index).write(Cost{}), "", cells);
    std::vector<Figure> known;
    for (const Figure& figure : figures)
        if (const auto cell = std::ranges::find(cells, figure.key, &TableCell::key);
            cell != cells.end() && !cell->value.empty())
            known.push_back(figure);
    return known;
}

std::vector<std::vector<TableCell>> flatten_rows(const std::string& json) {
    const Json ranking = Json::parse(json);
    std::vector<std::vector<TableCell>> rows;
    for (const Json& row : ranking.at("rows")) add_cells(row, "", rows.emplace_back());
    return rows;
}

std::string json_string(const std::string& text) { return dump_json(Json(text)); }

}  // namespace cycleprof
