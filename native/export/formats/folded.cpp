// A line for each chain of calls, "outer;inner COUNT", as flame graphs' tools read.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "export/figures.h"
#include "export/formats/formats.h"
#include "query/views/stacks.h"

namespace cycleprof {
namespace {

constexpr u32 deepest_recursion = 256;

Figure choose_figure(const Index& index, const std::string& key) {
    std::string keys;
    for (const Figure& figure : known_figures(index)) {
        if (key.empty() || figure.key == key) return figure;
        keys += fmt::format("{}{}", keys.empty() ? "" : ", ", figure.key);
    }
    fail("This trace has no event \"{}\". It has {}.", excerpt(key), keys);
}

}  // namespace

void write_folded(Selection& selection, const ExportChoices& choices, Output& output) {
    Rounder rounder(choose_figure(selection.index(), choices.event));
    const Stacks stacks = sum_stacks(selection, deepest_recursion, 0);
    std::string chain;
    std::vector<size_t> lengths{0};
    for (const TreeRow& row : stacks.rows) {
        if (row.depth == 0) continue;
        lengths.resize(row.depth);
        chain.resize(lengths.back());
        std::string name = on_one_line(*row.function.function);
        std::ranges::replace(name, ';', ':');
        chain += (row.depth == 1 ? "" : ";") + name;
        lengths.push_back(chain.size());
        if (const u64 count = rounder.take(row.self); count != 0)
            output.print("{} {}\n", chain, count);
    }
    if (const u64 count =
            rounder.take({.base_ticks = stacks.unattributed_cycles * ticks_per_cycle});
        count != 0)
        output.print("{} {}\n", unattributed_name, count);
}

}  // namespace cycleprof
