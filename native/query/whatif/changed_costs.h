#pragma once

#include "query/compare/diff.h"
#include "query/whatif/estimate.h"

namespace cycleprof {

/// The selection's measured costs, against the same with `changes` added, by function, line and
/// object.
Diff diff_with(Selection& selection, const CostChanges& changes, size_t limit);

}  // namespace cycleprof
