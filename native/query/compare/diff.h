#pragma once

#include "query/selection.h"

namespace cycleprof {

/// One thing's cost in each run, or nothing where it is not present.
template <typename Figures>
struct DiffRow {
    struct Side {
        Source source;
        Figures cost;
    };

    std::optional<std::string> name;
    std::optional<ObjectKind> kind;
    std::vector<std::optional<Side>> runs;
    /// The runs in which a function is present only as code inlined into others.
    std::vector<size_t> inlined_in;
    i64 change_ticks = 0;  ///< From the first run to the last. Of an object, in its stall.
};

template <typename Figures>
struct DiffTable {
    std::vector<DiffRow<Figures>> rows;  ///< The largest change first, up to the limit.
    u64 row_count = 0;
    u64 changed_count = 0;
};

struct Diff {
    struct Run {
        const Index* index;
        Coverage coverage;
        u64 ticks;
        Cost cost;
    };

    std::vector<Run> runs;
    DiffTable<Cost> functions;
    DiffTable<Cost> lines;
    DiffTable<AccessCost> objects;
};

/// Matches two or more runs by names and source positions. The first is the baseline.
Diff compare(const std::vector<Selection*>& selections);

struct Inventory;

/// Fills the tables alone.
void match(const std::vector<Inventory>& runs, size_t limit, Diff& diff);

}  // namespace cycleprof
