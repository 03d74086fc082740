#pragma once

#include "query/selection.h"

namespace cycleprof {

/// Each loop that has a selected instruction, with its nested loops and its callees in its cost.
std::vector<CodeRow> measure_loops(const Selection& selection);

}  // namespace cycleprof
