#pragma once

#include <span>
#include <vector>

#include "index/block.h"
#include "index/metadata.h"

namespace cycleprof {

/// Takes the gaps between a run's windows out of its times, so that the passes need know nothing of
/// windows: no record is charged for a gap, and no model has to sit through one.
class WindowJoiner {
public:
    explicit WindowJoiner(const TraceInfo& trace);

    /// Takes the blocks in order, with their stages. Sets the weights of their charges, if they
    /// have any.
    void join(Block& block);
    /// Sets its last commit and its pauses, in the trace's own time.
    void describe(size_t thread, ThreadAnalysis& analysis) const {
        analysis.last_commit = threads_[thread].last_commit;
        analysis.pauses = threads_[thread].pauses;
    }
    /// The first cycle that a thread can be charged for, in either time.
    [[nodiscard]] Cycle first_cycle(size_t thread) const { return threads_[thread].first_cycle; }

private:
    struct Thread {
        Cycle first_cycle;
        size_t window = 0;
        i64 lead = 0;  ///< Of the trace's time over the joined time.

        Cycle last_commit = unknown_cycle;
        std::vector<Window> pauses;
    };

    std::span<const Window> windows_;
    std::vector<Thread> threads_;
};

}  // namespace cycleprof
