#pragma once

#include <functional>

#include "base/types.h"

namespace cycleprof {

/// Calls `work(worker, task)` for each task below `tasks`, on up to `worker_count()` threads, of
/// which the caller's is worker 0. The first exception ends the work, and is thrown here.
void in_parallel(size_t tasks, const std::function<void(size_t worker, size_t task)>& work);

}  // namespace cycleprof
