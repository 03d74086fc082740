// Work on several threads. Within a task of these functions', they use that task's thread alone.
// The first exception ends the work, and is thrown to the caller.
#pragma once

#include <array>
#include <functional>

#include "base/types.h"
#include "base/worker.h"

namespace cycleprof {

/// Calls `work(worker, task)` for each task below `tasks`, on up to `worker_count()` threads, of
/// which the caller's is worker 0.
void in_parallel(size_t tasks, const std::function<void(size_t worker, size_t task)>& work);

inline constexpr size_t most_slots = size_t{2} * most_workers;

/// Calls `prepare` for each task on some thread, and then `take` on the caller's, in order, until
/// that returns false. No two tasks have one slot at a time.
void in_order_by_slot(size_t tasks, const std::function<void(size_t slot, size_t task)>& prepare,
                      const std::function<bool(size_t slot, size_t task)>& take);

/// The same, with a `Prepared` for each slot. It still holds what an earlier task left in it.
template <typename Prepared, typename Prepare, typename Take>
void in_order(size_t tasks, Prepare prepare, Take take) {
    std::array<Prepared, most_slots> slots;
    in_order_by_slot(
        tasks, [&](size_t slot, size_t task) { prepare(slots[slot], task); },
        [&](size_t slot, size_t task) { return take(slots[slot], task); });
}

}  // namespace cycleprof
