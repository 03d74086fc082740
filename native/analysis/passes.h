#pragma once

#include "base/progress.h"
#include "index/records.h"
#include "program/program.h"

namespace cycleprof {

/// Takes each record through the passes, and writes all that they derive. `programs` are by thread.
void run_passes(const Records& records, const Origin& origin,
                std::span<const Program* const> programs, AnalysisInfo info, IndexWriter& writer,
                Progress& progress);

}  // namespace cycleprof
