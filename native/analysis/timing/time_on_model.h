#pragma once

#include "base/progress.h"
#include "index/records.h"

namespace cycleprof {

/// For a trace that has no times: replaces its timing, and what it says of that, by the model's.
void time_on_model(const Records& records, const Machine& machine, IndexWriter& writer,
                   Progress& progress);

}  // namespace cycleprof
