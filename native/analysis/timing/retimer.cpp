#include "analysis/timing/retimer.h"

namespace cycleprof {

Retimer::Retimer(const Machine& machine, Cycle first_cycle, bool follows_closely)
    : builder_(machine),
      first_cycle_(first_cycle),
      follows_closely_(follows_closely),
      reach_(machine.core.value().reorder_buffer),
      all_hit_(machine),
      as_run_(machine),
      all_predicted_(machine) {}

inline const Retimer::Seen* Retimer::seen_before(const Step& step, u32 distance) const {
    const RecordIndex index = step.index - u64{distance};
    const Seen& seen = seen_[index.value % seen_.size()];
    return distance != 0 && seen.index == index ? &seen : nullptr;
}

inline Culprit Retimer::if_recent(const Culprit& culprit) const {
    return taken_ - culprit.number <= reach_ ? culprit : Culprit{};
}

/// Follows the trace's own account of what the op waited for.
inline Culprit Retimer::load_behind(const Step& step, bool awaits_stores) {
    // A trace may mark any op, but only an access has an object to blame.
    const bool accesses = step.op.access != Access::none;
    if (accesses && (step.outcome.missed || step.record.is(Record::found_late)))
        return last_late_load_ = {step.index, taken_, step.record.op};
    // A store that misses stays in its queue, and so holds up later stores.
    if (accesses && step.op.access != Access::load && step.record.supplier > Supplier::l1)
        last_late_store_ = {step.index, taken_, step.record.op};
    constexpr u64 reach_of_a_store = 4096;
    if (last_late_store_ && taken_ - last_late_store_.number <= reach_of_a_store &&
        (step.op.access == Access::store || awaits_stores || !if_recent(last_late_load_)))
        return last_late_store_;
    const Seen* producer = seen_before(step, step.stages.woken_by);
    const Seen* replayer = seen_before(step, step.stages.replayed_by);
    Culprit load = producer == nullptr ? Culprit{} : if_recent(producer->load);
    const bool waited_for_it = load && load.index == producer->index;
    if (replayer != nullptr && !waited_for_it && (!load || replayer->load.index > load.index))
        load = replayer->load;
    if (!load && taken_ == last_mispredict_.number + 1) load = if_recent(load_behind_mispredict_);
    return load;
}

void Retimer::take(const Step& step, std::span<const StaticOp* const> following, const Gap& gap,
                   RetimedBlock& block) {
    block.ops.push_back(
        {builder_.as_run(step, following), step.record.is(Record::order_violation)});
    const Culprit load = load_behind(step, block.ops.back().timed.awaits_stores);
    seen_[step.index.value % seen_.size()] = {step.index, load};
    block.stalls.push_back({step.index, gap, load ? load : if_recent(last_late_load_),
                            if_recent(last_mispredict_), step.record.commit - first_cycle_,
                            follows_closely_
                                ? step.stages.fetch_stall
                                : front_.cycles_waited(step, gap) + gap.previous_cycles});
    if (step.record.is(Record::mispredicted)) {
        last_mispredict_ = {step.index, taken_, step.record.op};
        load_behind_mispredict_ = load;
    }
    ++taken_;
}

void Retimer::time_all_hit(RetimedBlock& block) {
    block.all_hit.resize(block.ops.size());
    OpTiming* out = block.all_hit.data();
    for (auto [timed, refetches] : block.ops) {
        timed.miss_cycles = 0;
        // Misses hold stores back, and so teach the core dependences that it would not learn
        // without.
        timed.retrains = true;
        *out++ = all_hit_.run(timed);
    }
}

void Retimer::time_as_run(RetimedBlock& block) {
    block.as_run.resize(block.ops.size());
    i64* out = block.as_run.data();
    for (const RetimedBlock::Op& op : block.ops) *out++ = as_run_.run(op.timed).commit;
}

void Retimer::time_all_predicted(RetimedBlock& block) {
    block.all_predicted.resize(block.ops.size());
    i64* out = block.all_predicted.data();
    for (auto [timed, refetches] : block.ops) {
        timed.redirects = refetches;
        *out++ = all_predicted_.run(timed).commit;
    }
}

}  // namespace cycleprof
