#pragma once

#include "analysis/timing/lag.h"
#include "analysis/timing/retimed_block.h"
#include "base/hash.h"
#include "trace/traits.h"

namespace cycleprof {

/// Splits one thread's stalls into causes, by how far the `Retimer`'s timelines lag behind each
/// other.
class StallSplitter {
public:
    StallSplitter(RecentBlocks& recent, const Machine& machine, const Traits& traits);

    /// `block` must last until the records before the next one are settled.
    void take(const RetimedBlock& block);

    /// Settles the causes of all records before `index`.
    void settle_before(RecordIndex index);

private:
    struct Pending {
        const RetimedBlock::Stall* stall;
        const OpTiming* all_hit;
        bool is_cold_fetch;
    };

    bool is_cold_fetch(const TimedOp& timed);
    i64 credit_needed(const Culprit& branch);
    void settle_oldest();
    void hand_out(const RetimedBlock::Stall& stall, PerCause<u32> cycles);
    void blame_load(Charge& victim, Culprit load, u32 cycles);

    RecentBlocks& recent_;
    bool follows_closely_;
    bool trusts_front_end_;
    u64 reach_;  ///< How many ops later a trouble can first show at commit.
    u32 memory_latency_;
    Lag memory_lag_;
    Lag branch_lag_;
    Ring<Pending> pending_;
    Culprit last_blamed_load_;
    u64 taken_ = 0;
    IntegerMap<u32> slow_lines_;   ///< How often each line of code came from memory.
    IntegerMap<u32> mispredicts_;  ///< By op, so far.
    RecordIndex last_mispredict_{~u64{0}};
    i64 earlier_mispredicts_ = 0;  ///< Of its op.
};

}  // namespace cycleprof
