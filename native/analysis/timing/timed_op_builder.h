#pragma once

#include <algorithm>
#include <array>

#include "analysis/step.h"
#include "analysis/timing/timeline.h"
#include "base/hash.h"

namespace cycleprof {

/// The ops that retire after the one `at` this position, as far as they are the same thread's and
/// could share its fetch. `ops` are those of `records`.
inline std::span<const StaticOp* const> ops_following(std::span<const StaticOp* const> ops,
                                                      std::span<const Record> records, size_t at,
                                                      size_t thread_count) {
    constexpr size_t widest_fetch = 16;
    const std::span rest = ops.subspan(at + 1);
    if (thread_count == 1) return rest;
    size_t count = 0;
    while (count < std::min(rest.size(), widest_fetch) &&
           records[at + 1 + count].thread == records[at].thread)
        ++count;
    return rest.first(count);
}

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
