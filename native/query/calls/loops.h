#pragma once

#include "query/digests/store.h"

namespace cycleprof {

/// Each loop that has a selected instruction, with its nested loops and its callees in its cost.
std::vector<CodeRow> measure_loops(const Selection& selection);

void digest_loops(Selection& selection, DigestWriter& digests);

}  // namespace cycleprof
