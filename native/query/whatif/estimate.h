#pragma once

#include "query/whatif/favours.h"

namespace cycleprof {

/// In cycles. A loss is negative.
struct Saving {
    i64 cycles = 0;
    i64 low = 0;
    i64 high = 0;
};

/// What each op's and each object's cost grows by. A count that falls wraps round, so that adding
/// it to the measured cost still gives the new one.
struct CostChanges {
    IntegerMap<Cost> ops;
    IntegerMap<AccessCost> objects;
};

/// What one hypothesis is worth.
struct Estimate {
    Saving saving;
    FavourCounts favoured;
    /// The model's own cycles, before and after; nothing if the run was not simulated.
    std::optional<std::pair<u64, u64>> modelled_cycles;
    double share = 1;     ///< Of the selection's cycles, those that it is drawn from.
    CostChanges changes;  ///< Empty unless they were asked for.
};

}  // namespace cycleprof
