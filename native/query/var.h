#pragma once

#include "query/selection.h"
#include "query/targets.h"

namespace cycleprof {

/// `by` is as for `make_grouping`, or empty for the one that suits the type.
VarReport report_var(Selection& selection, const Target& target, const std::string& by);

}  // namespace cycleprof
