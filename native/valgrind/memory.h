// Tells cycleprof of all that the system does to the program's memory.
#pragma once

#include "core.h"

void watch_memory(void);
/// Call it after each system call that succeeded.
void note_dropped_pages(UInt call, const UWord* arguments);
/// While it is set, what Valgrind says that the kernel wrote is passed over.
void doubt_writes(ThreadId thread, Bool doubts);
/// Sends all that the program starts with.
void send_image(ThreadId thread);
