#include "record/background_indexer.h"

#include "base/error.h"
#include "base/worker.h"
#include "record/files.h"

namespace cycleprof {

BackgroundIndexer::BackgroundIndexer(IndexRequest request, std::string name, Redirect other_output)
    : pipe_(create_pipe(request.trace)), request_(std::move(request)) {
    live_.name = std::move(name);
    live_.on_read = [this](u64 count) {
        instructions_.store(count, std::memory_order_relaxed);
        if (count == 0) is_reading_ = true;
    };
    live_.other_output = [this, ask = std::move(other_output)](TraceInfo& trace) {
        is_analysing_ = true;
        return ask(trace);
    };
    request_.live = &live_;
    thread_ = start_worker([this] { work(); });
    // A pipe that is closed before its reader has opened it loses what it holds.
    while (!is_reading_ && !is_done_) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

BackgroundIndexer::~BackgroundIndexer() { end_trace(); }

void BackgroundIndexer::work() {
    Progress progress([this](const std::string& line) {
        if (!is_analysing_) return;
        if (is_cancelled_ && !line.empty()) throw Cancelled();
        const std::lock_guard lock(progress_mutex_);
        progress_ = line;
    });
    try {
        opened_ = open_index(request_, progress);
    } catch (...) {
        error_ = std::current_exception();
    }
    is_done_ = true;
}

std::string BackgroundIndexer::progress() const {
    const std::lock_guard lock(progress_mutex_);
    return progress_;
}

OpenedIndex BackgroundIndexer::take() {
    end_trace();
    thread_.join();
    if (error_) std::rethrow_exception(error_);
    return std::move(opened_);
}

}  // namespace cycleprof
