#pragma once

#include "analysis/program_check.h"

namespace cycleprof {

/// The check of the ELF for a trace that does not describe its ops: its instructions' kinds and
/// lengths, where they go, the constants in their results and addresses, and the constants that
/// they load.
void check_raw_records(const Records& records, std::span<Placement> placements, Progress& progress);

}  // namespace cycleprof
