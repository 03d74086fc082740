#pragma once

#include "analysis/program_check.h"

namespace cycleprof {

/// The check of the ELF for a trace that needs decoding: its instructions' kinds and lengths, where
/// they go, the constants in their results and addresses, and the constants that they load.
std::vector<ThreadMatch> check_raw_records(const Records& records, const ElfFile& elf,
                                           Progress& progress);

}  // namespace cycleprof
