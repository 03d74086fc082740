#include "base/parallel.h"

#include <atomic>
#include <utility>
#include <vector>

#include "base/turns.h"

namespace cycleprof {
namespace {

thread_local bool is_in_a_task = false;

class InATask {
public:
    InATask() = default;
    InATask(const InATask&) = delete;
    InATask& operator=(const InATask&) = delete;
    ~InATask() { is_in_a_task = before_; }

private:
    bool before_ = std::exchange(is_in_a_task, true);
};

size_t threads_for(size_t tasks) {
    return is_in_a_task || tasks <= 1 ? 1 : std::min<size_t>(worker_count(), tasks);
}

}  // namespace

void in_parallel(size_t tasks, const std::function<void(size_t worker, size_t task)>& work) {
    std::atomic<size_t> next = 0;
    std::atomic<bool> has_failed = false;
    std::exception_ptr failure;
    const auto run = [&](size_t worker) noexcept {
        try {
            const InATask inside;
            for (size_t task = next++; task < tasks && !has_failed; task = next++)
                work(worker, task);
        } catch (...) {
            if (!has_failed.exchange(true)) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> others;
        for (size_t worker = threads_for(tasks) - 1; worker > 0; --worker)
            others.push_back(start_worker([&run, worker] { run(worker); }));
        run(0);
    }
    if (failure) std::rethrow_exception(failure);
}

void in_order_by_worker(size_t tasks,
                        const std::function<void(size_t worker, size_t task)>& prepare,
                        const std::function<bool(size_t worker, size_t task)>& take) {
    Turns turns;
    std::atomic<size_t> next = 0;
    in_parallel(threads_for(tasks), [&](size_t worker, size_t) {
        for (size_t task = next++; task < tasks; task = next++) {
            // A failure waits for its turn too, so the first one wins.
            std::exception_ptr failure;
            try {
                prepare(worker, task);
            } catch (...) {
                failure = std::current_exception();
            }
            if (!turns.wait_for(task)) return;
            try {
                if (failure) std::rethrow_exception(failure);
                if (!take(worker, task)) return turns.end();
            } catch (...) {
                turns.end();
                throw;
            }
            turns.pass();
        }
    });
}

}  // namespace cycleprof
