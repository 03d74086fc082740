#pragma once

#include "query/whatif/estimate.h"

namespace cycleprof {

/// Works out favours from the trace's own latencies and causes. It needs no more of the machine
/// than its core, and skips what the favours do not touch, so it is several times quicker than a
/// trial. It does not know that wrong paths prefetch.
Estimate estimate_from_trace(const Selection& selection, const Favours& favours);

}  // namespace cycleprof
