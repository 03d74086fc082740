#pragma once

#include "analysis/timing/front_end.h"
#include "trace/abilities.h"

namespace cycleprof {

/// Splits one thread's stalls into causes by the stalled op's own state, for a trace that tells too
/// little for re-timing. A miss gets the cycles for which it holds up the commit itself, and none
/// of those by which it delays its dependants.
class StallRule {
public:
    static constexpr const char* description =
        "a stall is put down to what the oldest instruction was waiting for";

    StallRule(RecentBlocks& recent, const Abilities& tells) : recent_(recent), tells_(tells) {}

    /// The step's outcome must be complete.
    void take(const Step& step, const Gap& gap);

private:
    RecentBlocks& recent_;
    const Abilities& tells_;
    FrontEnd front_;
};

}  // namespace cycleprof
