#pragma once

#include "index/records.h"

namespace cycleprof {

/// Fills in, from the trace's own timing, the hit latency and the core that `machine` lacks, and
/// lists what it assumed. A cache's geometry cannot be told from a trace, and stays unknown.
void infer_machine(const Records& records, Machine& machine);

}  // namespace cycleprof
