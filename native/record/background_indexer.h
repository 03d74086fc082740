#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

#include "indexer/indexer.h"

namespace cycleprof {

/// Indexes what is written into a named pipe, on a thread of its own.
class BackgroundIndexer {
public:
    using Redirect = decltype(LiveTrace::other_output);

    /// Makes the pipe `request.trace`, and returns once it is being read.
    BackgroundIndexer(IndexRequest request, std::string name, Redirect other_output);
    BackgroundIndexer(const BackgroundIndexer&) = delete;
    BackgroundIndexer& operator=(const BackgroundIndexer&) = delete;
    ~BackgroundIndexer();

    /// Until this is called the trace does not end, whatever its writer does.
    void end_trace() { pipe_.reset(); }
    /// The records are kept, and the error says where.
    void cancel_analysis() { is_cancelled_ = true; }

    [[nodiscard]] u64 instructions() const { return instructions_; }
    [[nodiscard]] bool is_analysing() const { return is_analysing_; }
    [[nodiscard]] bool is_done() const { return is_done_; }
    /// The analysis's line of progress.
    [[nodiscard]] std::string progress() const;

    /// Waits for the index, or throws what the indexer threw.
    OpenedIndex take();

private:
    void work();

    std::optional<File> pipe_;
    IndexRequest request_;
    LiveTrace live_;
    std::atomic<u64> instructions_ = 0;
    std::atomic<bool> is_reading_ = false;
    std::atomic<bool> is_analysing_ = false;
    std::atomic<bool> is_cancelled_ = false;
    std::atomic<bool> is_done_ = false;
    mutable std::mutex progress_mutex_;
    std::string progress_;
    OpenedIndex opened_;
    std::exception_ptr error_;
    std::jthread thread_;
};

}  // namespace cycleprof
