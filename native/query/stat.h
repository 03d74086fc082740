#pragma once

#include "query/selection.h"

namespace cycleprof {

struct Clock {
    double hertz = 0;
    std::string source;
};

struct StatReport {
    Coverage coverage;
    u64 ticks = 0;
    Cost cost;
    std::optional<Clock> clock;
    /// Of the user's own lines, with what is inlined into them. Unknown with no debug information.
    std::optional<Cost> own;
    std::vector<CodeRow> other_functions;  ///< The rest, the costliest first.
    std::optional<u64> passes;
    u64 unfinished_passes = 0;
    std::optional<Spread> pass_ticks;
};

/// With no `clock`, that of the simulator's configuration, if it has one.
StatReport report_stat(Selection& selection, std::optional<Clock> clock);

}  // namespace cycleprof
