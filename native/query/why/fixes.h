#pragma once

#include "query/why/why.h"

namespace cycleprof {

/// Simulates the edits that might cure each finding, and rewrites its advice by how they did.
void try_fixes(Selection& selection, WhyReport& report);

}  // namespace cycleprof
