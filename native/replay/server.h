#pragma once

#include "index/index.h"
#include "program/program.h"
#include "replay/packets.h"

namespace cycleprof {

/// Serves the trace as an extended-remote target until GDB goes away. There is no process at
/// first; each `run` starts one at the beginning of the trace.
void serve_replay(const Index& index, const Program& program, PacketChannel& channel);

}  // namespace cycleprof
