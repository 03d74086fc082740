// Files that have come or changed since an index was analysed.
#pragma once

#include "index/index.h"
#include "program/program.h"

namespace cycleprof {

/// Whether a library's debug file has been installed since the analysis, or removed. Reading a
/// library takes time, so unless `reads_all`, that needs a new file under its build ID.
bool has_new_debug_files(const AnalysisInfo& info, const Records& records, bool reads_all);

/// Whether a library that the analysis could not use has turned up since, or has been replaced.
bool has_new_libraries(const AnalysisInfo& info, const Records& records, const Program& program);

}  // namespace cycleprof
