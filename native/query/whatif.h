#pragma once

#include "query/targets.h"

namespace cycleprof {

/// What is supposed to go better, in the selected part of the run.
struct Hypothesis {
    std::vector<Target> objects;  ///< Their loads hit.
    std::vector<OpId> hitting;
    std::vector<OpId> predicted;
};

struct WhatIf {
    Coverage coverage;
    u64 run_ticks = 0;  ///< Of the whole run, since a saving may fall outside the selection.
    u64 saved_cycles = 0;
    u64 loads = 0;
    u64 load_misses = 0;
    u64 branches = 0;
    u64 mispredicts = 0;
    u64 blamed_cycles = 0;  ///< What those loads and branches caused in the run as it was.
};

WhatIf what_if(Selection& selection, const Hypothesis& hypothesis);

}  // namespace cycleprof
