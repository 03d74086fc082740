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

/// Calls `prepare` for each task, and then, on the same thread and in the order of the tasks,
/// `take`, until that returns false. So what is prepared never leaves one core's cache, which gains
/// more than the wait for a turn costs.
void in_order_by_worker(size_t tasks,
                        const std::function<void(size_t worker, size_t task)>& prepare,
                        const std::function<bool(size_t worker, size_t task)>& take);

/// The same, with a `Prepared` for each worker, which still holds what an earlier task left in it.
/// `report(task)` is called for the tasks that fall to the caller's thread.
template <typename Prepared, typename Prepare, typename Take, typename Report>
void in_order(size_t tasks, Prepare prepare, Take take, Report report) {
    struct alignas(64) Slot {
        Prepared prepared{};
    };
    std::array<Slot, most_workers> slots;
    in_order_by_worker(
        tasks,
        [&](size_t worker, size_t task) {
            if (worker == 0) report(task);
            prepare(slots[worker].prepared, task);
        },
        [&](size_t worker, size_t task) { return take(slots[worker].prepared, task); });
}

}  // namespace cycleprof
