#pragma once

#include "analysis/modules/place_modules.h"

namespace cycleprof {

/// The layout of a trace that says what its process loaded. Each file is one of `given`, or is
/// where it was, or is under `sysroot`. Fails if the program is none of these, or is not the first
/// of `given`.
ModuleLayout open_loaded_modules(const TraceInfo& trace, std::span<const GivenFile> given,
                                 const Path& sysroot);

}  // namespace cycleprof
