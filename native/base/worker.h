#pragma once

#include <functional>
#include <thread>

namespace cycleprof {

/// Starts a thread that takes no asynchronous signal: GDB needs those on its main thread.
/// `work` must not throw.
std::jthread start_worker(std::function<void()> work);

/// `$CYCLEPROF_THREADS`, or else the number of processors that this process may use.
unsigned worker_count();

}  // namespace cycleprof
