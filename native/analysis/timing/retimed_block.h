#pragma once

#include <vector>

#include "analysis/timing/commit_accounting.h"
#include "model/timeline.h"

namespace cycleprof {

/// A record that a stall may be blamed on, with its number among its thread's.
struct Culprit {
    RecordIndex index;
    u64 number = 0;
    OpId op = no_id;

    explicit operator bool() const { return op != no_id; }
};

/// One thread's timed records in one block, on their way from the `Retimer` to the `StallSplitter`.
/// The arrays run in parallel.
struct RetimedBlock {
    struct Op {
        TimedOp timed;
        bool refetches;  ///< For a reason other than a mispredict.
    };
    struct Stall {
        RecordIndex index;
        Gap gap;
        Culprit load;
        Culprit branch;
        i64 commit;
        u32 front_cycles;  ///< Before the op came out of the front end, by the trace.
    };

    std::vector<Op> ops;
    std::vector<Stall> stalls;
    std::vector<OpTiming> all_hit;
    std::vector<i64> as_run;  ///< These two are commits.
    std::vector<i64> all_predicted;
};

}  // namespace cycleprof
