#include "analysis/timing/window_joiner.h"

namespace cycleprof {

WindowJoiner::WindowJoiner(const TraceInfo& trace) : windows_(trace.windows) {
    for (const ThreadInfo& thread : trace.threads) {
        const size_t window = window_at(windows_, thread.first_cycle);
        threads_.push_back({std::max(thread.first_cycle, windows_[window].first_cycle), window});
    }
}

void WindowJoiner::join(Block& block) {
    for (size_t at = 0; at < block.size(); ++at) {
        Record& record = block.records[at];
        if (record.is(Record::warm_up)) continue;
        Thread& thread = threads_[record.thread];
        const bool is_in_next = record.commit > windows_[thread.window].last_cycle &&
                                thread.window + 1 < windows_.size();
        if (is_in_next || record.is(Record::was_idle)) {
            // The first cycle that it is charged for comes straight after the thread's last commit.
            if (is_in_next) thread.window = window_at(windows_, record.commit);
            const Cycle first_free = std::max(thread.last_commit + 1, thread.first_cycle);
            const Cycle woken =
                record.is(Record::was_idle) ? block.stages[at].fetch : unknown_cycle;
            const Cycle resumed =
                std::min(std::max(windows_[thread.window].first_cycle, woken), record.commit);
            if (resumed > first_free) {
                thread.pauses.push_back({first_free, resumed - 1});
                thread.lead += resumed - first_free;
            }
        }
        thread.last_commit = record.commit;
        if (!block.charges.empty()) block.charges[at].weight = windows_[thread.window].weight;
        if (thread.lead == 0) continue;
        Stages& stages = block.stages[at];
        for (Cycle* time : {&record.commit, &stages.fetch, &stages.rename, &stages.dispatch,
                            &stages.select, &stages.execute, &stages.complete, &stages.retire})
            if (*time != unknown_cycle) *time = *time - thread.lead;
    }
}

}  // namespace cycleprof
