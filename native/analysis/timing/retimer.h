#pragma once

#include <array>

#include "analysis/timing/front_end.h"
#include "analysis/timing/retimed_block.h"
#include "analysis/timing/timed_op_builder.h"

namespace cycleprof {

/// Runs one thread's ops again on cores that lack one trouble or another. docs/accounting.md has
/// the method and its error. Each of the four steps takes the blocks in order, and they may run at
/// once on different threads.
class Retimer {
public:
    /// `follows_closely` if the model, with no miss, keeps to the real core nearly to the cycle.
    Retimer(const Machine& machine, Cycle first_cycle, bool follows_closely);

    /// The step's outcome must be complete. `following` are its thread's next few ops, and must
    /// last until the block is timed.
    void take(const Step& step, std::span<const StaticOp* const> following, const Gap& gap,
              RetimedBlock& block);

    void time_all_hit(RetimedBlock& block);
    void time_as_run(RetimedBlock& block);
    void time_all_predicted(RetimedBlock& block);

private:
    struct Seen {
        RecordIndex index{~u64{0}};
        Culprit load;
    };

    [[nodiscard]] const Seen* seen_before(const Step& step, u32 distance) const;
    Culprit load_behind(const Step& step, bool awaits_stores);
    [[nodiscard]] Culprit if_recent(const Culprit& culprit) const;

    TimedOpBuilder builder_;
    Cycle first_cycle_;
    bool follows_closely_;
    u64 reach_;  ///< How many ops later a trouble can first show at commit.
    FrontEnd front_;

    std::array<Seen, 1024> seen_;
    Culprit last_late_load_;
    Culprit last_late_store_;
    Culprit last_mispredict_;
    Culprit load_behind_mispredict_;
    u64 taken_ = 0;

    Timeline all_hit_;
    Timeline as_run_;
    Timeline all_predicted_;
};

}  // namespace cycleprof
