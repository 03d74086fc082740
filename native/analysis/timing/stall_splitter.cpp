#include "analysis/timing/stall_splitter.h"

namespace cycleprof {
namespace {

u32 take_from(u32& pool, u32 wanted) {
    const u32 taken = std::min(pool, wanted);
    pool -= taken;
    return taken;
}

}  // namespace

StallSplitter::StallSplitter(RecentBlocks& recent, const Machine& machine, const Traits& traits)
    : recent_(recent),
      follows_closely_(traits.is_modelled_closely),
      trusts_front_end_(traits.keeps_to_the_model()),
      reach_(machine.core.value().reorder_buffer),
      memory_latency_(machine.memory_latency()),
      memory_lag_(reach_ + 1, !follows_closely_),
      branch_lag_(reach_ + 1, true),
      pending_(reach_ + 1) {}

// With no miss the model follows Onikiri's core nearly to the cycle, so it can be held against the
// trace itself. With misses it is rougher, and only the difference of two models is sound.
void StallSplitter::take(const RetimedBlock& block) {
    for (size_t at = 0; at < block.stalls.size(); ++at) {
        const i64 with_misses = follows_closely_ ? block.stalls[at].commit : block.as_run[at];
        memory_lag_.push(taken_, with_misses - block.all_hit[at].commit);
        branch_lag_.push(taken_, block.as_run[at] - block.all_predicted[at]);
        pending_.push_back({&block.stalls[at], &block.all_hit[at],
                            follows_closely_ && is_cold_fetch(block.ops[at].timed)});
        ++taken_;
        if (pending_.size() > reach_) settle_oldest();
    }
}

void StallSplitter::settle_before(RecordIndex index) {
    size_t due = 0;
    for (size_t at = 0; at < pending_.size(); ++at) {
        const RetimedBlock::Stall& stall = *pending_[at].stall;
        if ((stall.gap.previous_cycles != 0 ? stall.gap.previous : stall.index) < index)
            due = at + 1;
    }
    for (; due > 0; --due) settle_oldest();
}

/// Where the model does not foresee the first fetch of a line from memory, that shows as a lag too,
/// which no miss of data explains.
inline bool StallSplitter::is_cold_fetch(const TimedOp& timed) {
    constexpr u64 line_size = 64;
    return timed.fetch_stall * 2 > memory_latency_ &&
           slow_lines_[timed.op.pc.value / line_size]++ == 0;
}

/// It is in cold code that wrong paths fetch what the right ones need. So the branches that have
/// seldom been mispredicted get the credit, and a hot loop's only once it has piled up.
i64 StallSplitter::credit_needed(const Culprit& branch) {
    if (branch && branch.index != std::exchange(last_mispredict_, branch.index))
        earlier_mispredicts_ = mispredicts_[branch.op]++;
    return earlier_mispredicts_ * memory_latency_;
}

void StallSplitter::settle_oldest() {
    const RetimedBlock::Stall& stall = *pending_[0].stall;
    const OpTiming& all_hit = *pending_[0].all_hit;
    const bool is_cold = pending_[0].is_cold_fetch;
    const u64 number = taken_ - pending_.size();
    pending_.pop_front();
    const auto can_blame = [&](const Culprit& culprit) {
        return culprit && recent_.charge(culprit.index) != nullptr;
    };
    u32 left = stall.gap.previous_cycles + stall.gap.own_cycles;
    const bool stalls = left != 0;
    PerCause<u32> cycles;

    left -= cycles[Cause::memory] =
        memory_lag_.take(number, left, can_blame(stall.load) && !is_cold).lost;
    const Lag::Growth branch =
        branch_lag_.take(number, left, can_blame(stall.branch), credit_needed(stall.branch));
    left -= cycles[Cause::branch] = branch.lost;
    if (!stalls) return;
    // A rough model's front end is held against the trace's.
    // A credit is for cycles that a perfect predictor would spend on fetching code.
    cycles[Cause::frontend] = take_from(left, std::max(stall.front_cycles, branch.credited));
    const bool is_refuted = !trusts_front_end_ && all_hit.limit == Cause::frontend;
    cycles[Cause::busy_unit] = take_from(left, all_hit.unit_wait);
    cycles[Cause::issue_width] = take_from(left, all_hit.width_wait);
    cycles[is_refuted ? Cause::other : all_hit.limit] += left;
    hand_out(stall, cycles);
}

void StallSplitter::hand_out(const RetimedBlock::Stall& stall, PerCause<u32> cycles) {
    const auto give = [&](Charge& charge, u32 room) {
        PerCause<u32> given;
        // The cycles before the next op is dispatched are the front end's before anything else's.
        constexpr auto order = order_causes({Cause::branch, Cause::frontend, Cause::other}, {});
        for (const Cause cause : order) {
            given[cause] = take_from(room, cycles[cause]);
            cycles[cause] -= given[cause];
            charge.causes[cause] += given[cause];
        }
        return given;
    };
    if (stall.gap.previous_cycles != 0) {
        Charge& branch = *recent_.charge(stall.gap.previous);
        // A record has one load to blame, and this one may have found its own already.
        const bool has_load =
            branch.blamed_load != no_id && recent_.charge(last_blamed_load_.index) != nullptr;
        const PerCause<u32> given = give(branch, stall.gap.previous_cycles);
        branch.own_redirect = given[Cause::branch];
        branch.caused += given[Cause::branch];
        blame_load(branch, has_load ? last_blamed_load_ : stall.load, given[Cause::memory]);
    }
    Charge& own = *recent_.charge(stall.index);
    const PerCause<u32> given = give(own, stall.gap.own_cycles);
    blame_load(own, stall.load, given[Cause::memory]);
    if (given[Cause::branch] == 0) return;
    own.blamed_branch = stall.branch.op;
    recent_.charge(stall.branch.index)->caused += given[Cause::branch];
}

void StallSplitter::blame_load(Charge& victim, Culprit load, u32 cycles) {
    if (cycles == 0) return;
    victim.blamed_load = load.op;
    victim.blamed_object = recent_.outcome(load.index)->object;
    recent_.charge(load.index)->caused += cycles;
    last_blamed_load_ = load;
}

}  // namespace cycleprof
