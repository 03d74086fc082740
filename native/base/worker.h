#pragma once

#include <functional>
#include <thread>

namespace cycleprof {

/// Starts a thread that takes no asynchronous signal: GDB needs those on its main thread.
/// `work` must not throw.
std::jthread start_worker(std::function<void()> work);

/// Past this many, the part of the work that they must do in turn is the limit.
inline constexpr unsigned most_workers = 6;

/// `$CYCLEPROF_THREADS`, or else the number of processors that this process may use.
unsigned worker_count();

}  // namespace cycleprof
