#pragma once

#include <string_view>

#include "replay/process.h"

namespace cycleprof {

/// Obeys what the extension sends with GDB's `monitor`. Numbers are decimal.
///
///   jump POSITION          the next step lands there; also `jump cycle=N`
///   variable NUMBER PROBE  conditions read this probe for that trace state variable
///   event SLOT KEY=VALUE…  what the watch on that slot stops at: miss, mispredict, stall,
///                          ops and objects (first,last,…), range and lifetime (two numbers each)
void obey_monitor(Process& process, std::string_view command);

}  // namespace cycleprof
