#include "base/parallel.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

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

/// The caller prepares tasks too, whenever the next one to take is not ready.
class OrderedWork {
public:
    OrderedWork(size_t tasks, const std::function<void(size_t, size_t)>& prepare)
        : tasks_(tasks), prepare_(prepare) {}
    OrderedWork(const OrderedWork&) = delete;
    OrderedWork& operator=(const OrderedWork&) = delete;

    ~OrderedWork() {
        const std::scoped_lock lock(mutex_);
        tasks_ = 0;
        changed_.notify_all();
    }

    void run(const std::function<bool(size_t, size_t)>& take) {
        const size_t threads = threads_for(tasks_);
        slots_.resize(threads == 1 ? 1 : 2 * threads);
        while (helpers_.size() + 1 < threads) helpers_.push_back(start_worker([this] { help(); }));
        std::unique_lock lock(mutex_);
        while (taken_ < tasks_) {
            Slot& slot = slots_[taken_ % slots_.size()];
            while (!slot.is_ready) prepare_or_wait(lock);
            if (slot.failure) std::rethrow_exception(slot.failure);
            lock.unlock();
            if (!take(taken_ % slots_.size(), taken_)) return;
            lock.lock();
            slot.is_ready = false;
            ++taken_;
            changed_.notify_all();
        }
    }

private:
    struct Slot {
        bool is_ready = false;
        std::exception_ptr failure;
    };

    void help() {
        std::unique_lock lock(mutex_);
        while (claimed_ < tasks_) prepare_or_wait(lock);
    }

    void prepare_or_wait(std::unique_lock<std::mutex>& lock) {
        if (claimed_ >= std::min(tasks_, taken_ + slots_.size())) return changed_.wait(lock);
        const size_t task = claimed_++;
        Slot& slot = slots_[task % slots_.size()];
        lock.unlock();
        try {
            const InATask inside;
            prepare_(task % slots_.size(), task);
        } catch (...) {
            slot.failure = std::current_exception();
        }
        lock.lock();
        slot.is_ready = true;
        changed_.notify_all();
    }

    size_t tasks_;
    const std::function<void(size_t, size_t)>& prepare_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Slot> slots_;
    size_t claimed_ = 0;
    size_t taken_ = 0;
    std::vector<std::jthread> helpers_;  // Last, so that they are joined first.
};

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

void in_order_by_slot(size_t tasks, const std::function<void(size_t slot, size_t task)>& prepare,
                      const std::function<bool(size_t slot, size_t task)>& take) {
    OrderedWork(tasks, prepare).run(take);
}

}  // namespace cycleprof
