#include "input/parallel_scan.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "base/turns.h"

namespace cycleprof {
namespace {

/// Each worker reads a chunk, scans it, and consumes it when its turn comes. So a chunk never
/// leaves one core's cache. The calling thread only shows progress, and stays interruptible.
class Relay {
public:
    Relay(TextInput& input, const ChunkStages& stages) : input_(input), stages_(stages) {}

    ~Relay() {
        finish(nullptr);
        input_.abandon();
    }

    void run(Progress& progress) {
        for (size_t slot = worker_count(); slot-- > 0;)
            workers_.push_back(start_worker([this, slot] { work(slot); }));
        while (!wait_until_finished()) input_.show_progress(progress);
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    bool wait_until_finished() {
        std::unique_lock lock(mutex_);
        return finished_.wait_for(lock, std::chrono::milliseconds(50),
                                  [&] { return is_finished_; });
    }

    void finish(std::exception_ptr failure) {
        const std::scoped_lock lock(mutex_);
        if (!std::exchange(is_finished_, true)) failure_ = std::move(failure);
        turns_.end();
        finished_.notify_one();
    }

    /// Returns whether there was a chunk. A failure waits for its turn too, so the first one wins.
    bool take_chunk(size_t slot, TextChunk& chunk) {
        std::unique_lock reading(reading_, std::defer_lock);
        if (!spin_until([&] { return reading.try_lock(); })) reading.lock();
        if (input_ended_) return false;
        const u64 ticket = next_ticket_++;
        bool has_text = false;
        std::exception_ptr failure;
        try {
            input_ended_ = true;  // Stays so if the read fails.
            has_text = input_.read(chunk);
            input_ended_ = !has_text;
            reading.unlock();
            if (has_text) stages_.scan(slot, chunk);
        } catch (...) {
            failure = std::current_exception();
        }
        if (!turns_.wait_for(ticket)) return false;
        if (failure || !has_text) {
            finish(failure);
            return false;
        }
        stages_.consume(slot, chunk);
        turns_.pass();
        stages_.catch_up();
        return true;
    }

    void work(size_t slot) {
        try {
            TextChunk chunk;
            while (take_chunk(slot, chunk)) {
            }
        } catch (...) {
            finish(std::current_exception());
        }
    }

    TextInput& input_;
    const ChunkStages& stages_;

    std::mutex reading_;
    u64 next_ticket_ = 0;
    bool input_ended_ = false;

    Turns turns_;
    std::mutex mutex_;
    std::condition_variable finished_;
    bool is_finished_ = false;
    std::exception_ptr failure_;

    std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace

void scan_in_parallel(TextInput& input, const ChunkStages& stages, Progress& progress) {
    Relay(input, stages).run(progress);
}

}  // namespace cycleprof
