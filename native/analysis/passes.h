#pragma once

#include "analysis/modules/place_modules.h"
#include "base/progress.h"
#include "index/records.h"

namespace cycleprof {

/// Takes each record through the passes, and writes all that they derive.
void run_passes(const Records& records, const Origin& origin, ModuleLayout& layout,
                AnalysisInfo info, IndexWriter& writer, Progress& progress);

}  // namespace cycleprof
