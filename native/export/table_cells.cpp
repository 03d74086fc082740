#include "export/table_cells.h"

#include "export/json_parts.h"

namespace cycleprof {
namespace {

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

std::vector<std::vector<TableCell>> flatten_rows(const std::string& json) {
    const Json ranking = Json::parse(json);
    std::vector<std::vector<TableCell>> rows;
    for (const Json& row : ranking.at("rows")) add_cells(row, "", rows.emplace_back());
    return rows;
}

}  // namespace cycleprof
