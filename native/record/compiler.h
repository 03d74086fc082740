#pragma once

#include "record/process.h"

namespace cycleprof {

/// Runs the RISC-V compiler on a compiler's usual `arguments`, and links with picolibc and the
/// sources in `runtime`. Returns the compiler's exit status.
int compile(const Words& arguments, const Path& runtime);

}  // namespace cycleprof
