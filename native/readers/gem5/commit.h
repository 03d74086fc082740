#pragma once

#include "readers/gem5/caches.h"
#include "readers/gem5/lines.h"

namespace cycleprof::gem5 {

/// All that the trace says of one op that reached its commit, with times in ticks.
struct Commit {
    Outcome outcome;
    StageTicks ticks{};
    std::optional<Service> service;
    u64 accesses_seen = 0;  ///< By the caches, when Exec printed it.
    OpId op = 0;
    u16 cpu = 0;
    u16 thread = 0;
    bool has_stages = false;
    bool follows_hole = false;  ///< The trace lacks ops just before it.

    // Of the next op that its thread commits; `next_op` is `no_id` if there is none yet.
    OpId next_op = no_id;
    u64 next_sequence = no_sequence;
    Tick next_tick = 0;
};

}  // namespace cycleprof::gem5
