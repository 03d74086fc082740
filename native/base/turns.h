#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/types.h"

namespace cycleprof {

/// Gives up soon. The usual wait is shorter than the time that a sleeping processor takes to wake.
template <typename Done>
bool spin_until(Done is_done) {
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
    for (; !is_done(); std::this_thread::yield())
        if (std::chrono::steady_clock::now() > patience) return false;
    return true;
}

/// Lets threads act one at a time, in the order of their tickets, which count from 0.
class Turns {
public:
    /// False if the turns have ended.
    bool wait_for(u64 ticket) {
        spin_until([&] { return turn_ == ticket; });
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return has_ended_ || turn_ == ticket; });
        return !has_ended_;
    }

    void pass() {
        {
            const std::scoped_lock lock(mutex_);
            ++turn_;
        }
        changed_.notify_all();
    }

    void end() {
        const std::scoped_lock lock(mutex_);
        has_ended_ = true;
        changed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<u64> turn_ = 0;
    bool has_ended_ = false;
};

}  // namespace cycleprof
