#pragma once

#include "record/process.h"

namespace cycleprof {

/// Runs the RISC-V compiler on a compiler's usual `arguments`, and links with picolibc and the
/// sources in `runtime`. Returns the compiler's exit status.
int compile(const Words& arguments, const Path& runtime);

/// The compiler that `compile` runs. Fails, with the cure, if it or its C library is missing.
Path find_compiler();

}  // namespace cycleprof
