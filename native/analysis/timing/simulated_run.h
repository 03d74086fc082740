#pragma once

#include "analysis/timing/retimed_block.h"
#include "index/block.h"
#include "model/simulator.h"

namespace cycleprof {

/// The whole run on one machine, a block at a time.
class SimulatedRun {
public:
    SimulatedRun(const Machine& machine, const TraceInfo& trace, const Abilities& tells)
        : simulator_(machine, trace, mispredicts_from(tells)), commits_(trace.threads.size()) {}

    /// `block` has its flushed ops and its weights. Gives each timed record its commit in `column` of its
    /// thread's `retimed`, unless there are none.
    void run(const Block& block, std::span<const StaticOp* const> ops, std::span<RetimedBlock> retimed,
             std::vector<i64> RetimedBlock::*column) {
        simulator_.run({block.records, ops, block.flushed, {}}, results_);
        for (RetimedBlock& it : retimed) (it.*column).clear();
        for (size_t at = 0; at < results_.size(); ++at) {
            const Record& record = block.records[at];
            if (record.is(Record::warm_up)) continue;
            cycles_ += u64{results_[at].advance} * block.charges[at].weight;
            if (!retimed.empty())
                (retimed[record.thread].*column).push_back(commits_[record.thread] += results_[at].gap);
        }
    }

    /// Of the latest block.
    [[nodiscard]] std::span<const SimulatedOp> results() const { return results_; }
    [[nodiscard]] u64 cycles() const { return cycles_; }

private:
    Simulator simulator_;
    std::vector<SimulatedOp> results_;
    std::vector<i64> commits_;
    u64 cycles_ = 0;
};

}  // namespace cycleprof
