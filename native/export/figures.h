// What other formats take from the JSON, so that they have its names and its unknowns.
#pragma once

#include <string>
#include <vector>

#include "index/index.h"

namespace cycleprof {

/// One figure of a cost.
struct Figure {
    std::string_view key;  ///< As in the JSON.
    std::string_view title;
    u64 (*of)(const Cost& cost);
    u64 scale = 1;  ///< How many of what `of` returns make one.
};

/// Those that the trace can tell, cycles first.
std::vector<Figure> known_figures(const Index& index);

/// Gives whole numbers for a series of a figure's values. Each is less than 1 from its value, and
/// so is the sum of any that follow each other.
class Rounder {
public:
    explicit Rounder(const Figure& figure) : figure_(figure), rest_(figure.scale / 2) {}

    u64 take(const Cost& cost) {
        const u64 sum = rest_ + figure_.of(cost);
        rest_ = sum % figure_.scale;
        return sum / figure_.scale;
    }

private:
    Figure figure_;
    u64 rest_;
};

struct TableCell {
    std::string key;
    std::string value;  ///< Empty if it is unknown.
    bool is_text = false;
};

/// The `rows` of a ranking's JSON, with each cause in a cell of its own and with no culprit.
std::vector<std::vector<TableCell>> flatten_rows(const std::string& json);

/// In quotes.
std::string json_string(const std::string& text);

}  // namespace cycleprof
