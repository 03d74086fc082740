#pragma once

#include "base/file.h"
#include "trace/machine.h"

namespace cycleprof {

/// The bundled machine that is nearest to this one's core, with this one's caches. `root` has the
/// system's /proc and /sys.
Machine host_machine(const Path& root = "/");

}  // namespace cycleprof
