// Tells cycleprof which thread runs, and what the system does to its registers.
#pragma once

#include "core.h"

void watch_threads(void);
/// Call it before each system call.
void note_system_call(ThreadId thread, UInt call, const UWord* arguments);
