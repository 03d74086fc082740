#pragma once

#include <optional>

#include "analysis/timing/retimed_block.h"
#include "index/block.h"
#include "model/simulator.h"

namespace cycleprof {

/// Where the machine is known whole, these take the place of the `Retimer`s' three timelines. They
/// have caches of their own, and so know what a wrong path fetches, or what room a perfect L1D
/// leaves in the L2. Each step takes the blocks in order, and they may run at once.
class SimulatedRuns {
public:
    struct Input {
        const Block& block;  ///< With its flushed ops and its weights.
        std::span<const StaticOp* const> ops;
        std::span<RetimedBlock> retimed;  ///< By thread; empty if causes are not re-timed.
    };

    SimulatedRuns(const Machine& machine, const TraceInfo& trace, const Abilities& tells);

    /// Gives the misses of each record too.
    void time_as_run(const Input& input, std::vector<Misses>& misses);
    void time_all_hit(const Input& input);
    void time_all_predicted(const Input& input);

    [[nodiscard]] u64 cycles_as_run() const { return cycles_; }

private:
    struct Run {
        Run(const Machine& machine, const TraceInfo& trace, const Abilities& tells)
            : simulator(machine, trace, mispredicts_from(tells, trace.traits)),
              commits(trace.threads.size()) {}

        /// Calls `take(at, result, commit)` for each timed record.
        template <typename Take>
        void time(const Input& input, Take take);

        Simulator simulator;
        std::vector<SimulatedOp> results;
        std::vector<i64> commits;  ///< By thread.
    };

    Run as_run_;
    Run all_hit_;
    Run all_predicted_;
    u64 reach_;
    std::vector<Culprit> last_misses_;  ///< By thread.
    u64 cycles_ = 0;
};

}  // namespace cycleprof
