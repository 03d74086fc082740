#pragma once

#include "index/index.h"
#include "program/elf_file.h"
#include "replay/packets.h"

namespace cycleprof {

/// Serves the trace as an extended-remote target until GDB goes away. There is no process at
/// first; each `run` starts one at the beginning of the trace.
void serve_replay(const Index& index, const ElfFile& elf, PacketChannel& channel);

}  // namespace cycleprof
