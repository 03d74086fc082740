#pragma once

#include <algorithm>
#include <array>

#include "analysis/step.h"
#include "base/hash.h"
#include "model/timeline.h"

namespace cycleprof {

/// Turns one thread's records, in order, into the ops that a timeline runs.
class TimedOpBuilder {
public:
    explicit TimedOpBuilder(const Machine& machine) : machine_(machine) {}

    /// With its miss and its redirect, which a hypothesis can then take away. `following` are the
    /// thread's next few ops.
    TimedOp as_run(const Step& step, std::span<const StaticOp* const> following);

private:
    struct Store {
        RecordIndex index{~u64{0}};
        OpId op = no_id;
    };

    u32 store_set_of(const Step& step);
    void add_marked_miss(const Step& step, TimedOp& timed);

    const Machine& machine_;
    std::array<Store, 1024> stores_;
    IntegerMap<u32> store_sets_;
    Cycle stores_held_until_ = unknown_cycle;  ///< By the last that missed.
    Cycle stores_drained_ = unknown_cycle;     ///< With those that were held behind it.
};

}  // namespace cycleprof
