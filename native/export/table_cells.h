// What tables take from the JSON, so that they have its names and its unknowns.
#pragma once

#include <string>
#include <vector>

namespace cycleprof {

struct TableCell {
    std::string key;
    std::string value;  ///< Empty if it is unknown.
    bool is_text = false;
};

/// The `rows` of a ranking's JSON, with each cause in a cell of its own and with no culprit.
std::vector<std::vector<TableCell>> flatten_rows(const std::string& json);

}  // namespace cycleprof
