#include "base/parallel.h"

#include <atomic>
#include <vector>

#include "base/worker.h"

namespace cycleprof {

void in_parallel(size_t tasks, const std::function<void(size_t worker, size_t task)>& work) {
    std::atomic<size_t> next = 0;
    std::atomic<bool> has_failed = false;
    std::exception_ptr failure;
    const auto run = [&](size_t worker) noexcept {
        try {
            for (size_t task = next++; task < tasks && !has_failed; task = next++)
                work(worker, task);
        } catch (...) {
            if (!has_failed.exchange(true)) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> others;
        for (size_t worker = 1; worker < std::min<size_t>({worker_count(), most_workers, tasks});
             ++worker)
            others.push_back(start_worker([&run, worker] { run(worker); }));
        run(0);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace cycleprof
