#pragma once

#include <algorithm>
#include <utility>

#include "analysis/timing/commit_accounting.h"

namespace cycleprof {

/// Tells from one thread's own stage times how much of a stall was a wait for the front end.
class FrontEnd {
public:
    /// Call it for each record. The restart after a system call is no such wait.
    u32 cycles_waited(const Step& step, const Gap& gap) {
        const Stages& stages = step.stages;
        const bool restarts = std::exchange(after_system_call_, step.op.flow == Flow::system_call);
        if (stages.fetch == unknown_cycle || stages.dispatch < stages.fetch || restarts) return 0;
        depth_ = std::min(depth_, stages.dispatch - stages.fetch);
        const Cycle start = step.record.commit - i64{gap.own_cycles};
        return static_cast<u32>(std::clamp<i64>(stages.fetch + depth_ - start, 0, gap.own_cycles));
    }

private:
    i64 depth_ = std::numeric_limits<i32>::max();  ///< The quickest way from fetch to dispatch.
    bool after_system_call_ = false;
};

}  // namespace cycleprof
