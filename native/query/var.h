#pragma once

#include "query/groups.h"
#include "query/selection.h"
#include "query/targets.h"

namespace cycleprof {

/// Of a target with no layout of its own.
GroupedObject shape_of(Selection& selection, const Target& target);

/// `by` is as for `make_grouping`, or empty for the one that suits the type.
VarReport report_var(Selection& selection, const Target& target, const std::string& by);

}  // namespace cycleprof
