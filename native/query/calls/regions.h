#pragma once

#include "query/calls/routines.h"
#include "query/selection.h"

namespace cycleprof {

// Each of these is the part of a selection that lies in some region.

/// All of it.
Region region_of(const Selection& selection, const std::string& description);

/// The calls of a function, with their callees. A recursion is one pass.
Region region_of_calls(const Selection& selection, const std::string& description,
                       const FunctionChoice& function);

/// Each pass from an instruction of `from` up to, and without, the next one of `to`. With no `from`
/// there is one pass, from the start of the run; with no `to`, one to its end.
///
/// If both ends are in one function, a pass stays in one call of it: deeper calls do not end it,
/// and a return does.
Region region_between(const Selection& selection, const std::string& description,
                      const std::vector<Address>& from, const std::vector<Address>& to);

/// By their places among the run's timed instructions, each counted as often as its weight says.
Region region_of_instructions(const Selection& selection, const std::string& description, u64 first,
                              u64 last);

}  // namespace cycleprof
