#include "analysis/timing/retimer.h"

namespace cycleprof {
namespace {

u32 take_from(u32& pool, u32 wanted) {
    const u32 taken = std::min(pool, wanted);
    pool -= taken;
    return taken;
}

}  // namespace

Retimer::Retimer(Window& window, const Machine& machine, Cycle first_cycle, bool follows_closely)
    : window_(window),
      recaster_(machine),
      first_cycle_(first_cycle),
      follows_closely_(follows_closely),
      reach_(machine.core.value().reorder_buffer),
      all_hit_(machine),
      as_run_(machine),
      all_predicted_(machine) {}

const Retimer::Seen* Retimer::seen_before(const Step& step, u32 distance) const {
    const RecordIndex index = step.index - u64{distance};
    const Seen& seen = seen_[index.value % seen_.size()];
    return distance != 0 && seen.index == index ? &seen : nullptr;
}

Retimer::Suspect Retimer::if_recent(const Suspect& suspect) const {
    return taken_ - suspect.number <= reach_ ? suspect : Suspect{};
}

/// Follows the trace's own account of what the op waited for.
Retimer::Suspect Retimer::load_behind(const Step& step) {
    if (step.touch.missed || step.record.is(Record::found_late))
        return last_late_load_ = {step.index, taken_, step.record.op};
    // A store that misses stays in its queue, and so holds up later stores.
    if (step.op.access != Access::load && step.record.supplier > Supplier::l1)
        last_late_store_ = {step.index, taken_, step.record.op};
    constexpr u64 reach_of_a_store = 4096;
    if (last_late_store_ && taken_ - last_late_store_.number <= reach_of_a_store &&
        (step.op.access == Access::store || batch_.back().timed.awaits_stores ||
         !if_recent(last_late_load_)))
        return last_late_store_;
    const Seen* producer = seen_before(step, step.stages.woken_by);
    const Seen* replayer = seen_before(step, step.stages.replayed_by);
    Suspect load = producer == nullptr ? Suspect{} : if_recent(producer->load);
    const bool waited_for_it = load && load.index == producer->index;
    if (replayer != nullptr && !waited_for_it && (!load || replayer->load.index > load.index))
        load = replayer->load;
    if (!load && taken_ == last_mispredict_.number + 1) load = if_recent(load_behind_mispredict_);
    return load;
}

void Retimer::take(const Step& step, std::span<const StaticOp* const> following, const Gap& gap) {
    const bool mispredicted = step.record.is(Record::mispredicted);
    const bool refetches = step.record.is(Record::order_violation);
    batch_.push_back(
        {recaster_.as_run(step, following), refetches, step.record.commit - first_cycle_});
    branch_lags_.push_back(0);

    const Suspect load = load_behind(step);
    seen_[step.index.value % seen_.size()] = {step.index, load};
    pending_.push_back(
        {step.index,
         gap,
         {},
         load ? load : if_recent(last_late_load_),
         if_recent(last_mispredict_),
         follows_closely_ ? 0 : front_.cycles_waited(step, gap) + gap.previous_cycles});
    if (mispredicted) {
        last_mispredict_ = {step.index, taken_, step.record.op};
        load_behind_mispredict_ = load;
    }
    ++taken_;
}

// With no miss the model follows Onikiri's core nearly to the cycle, so it can be held against the
// trace itself. With misses it is rougher, and only the difference of two models is sound.
void Retimer::time_without_misses() {
    auto pending = pending_.end() - std::ssize(batch_);
    for (const Batched& batched : batch_) {
        TimedOp timed = batched.timed;
        timed.miss_cycles = 0;
        // Misses hold stores back, and so teach the core dependences that it would not learn
        // without.
        timed.retrains = true;
        (pending++)->all_hit = all_hit_.run(timed);
    }
}

void Retimer::time_with_misses() noexcept {
    for (size_t at = 0; at < batch_.size(); ++at) {
        TimedOp timed = batch_[at].timed;
        const i64 as_run = as_run_.run(timed).commit;
        if (!follows_closely_) batch_[at].commit_with_misses = as_run;
        timed.redirects = batch_[at].refetches;
        branch_lags_[at] = as_run - all_predicted_.run(timed).commit;
    }
}

void Retimer::finish_batch() {
    for (size_t at = 0; at < batch_.size(); ++at) {
        const size_t untimed = batch_.size() - at;
        memory_lag_.push(taken_ - untimed, batch_[at].commit_with_misses -
                                               pending_[pending_.size() - untimed].all_hit.commit);
        branch_lag_.push(taken_ - untimed, branch_lags_[at]);
        if (pending_.size() - untimed >= reach_) settle_oldest();
    }
    batch_.clear();
    branch_lags_.clear();
}

void Retimer::settle_before(RecordIndex index) {
    const auto is_due = [&](const Pending& pending) {
        return (pending.gap.previous_cycles != 0 ? pending.gap.previous : pending.index) < index;
    };
    while (std::ranges::any_of(pending_, is_due)) settle_oldest();
}

void Retimer::settle_oldest() {
    const Pending& pending = pending_.front();
    const u64 number = taken_ - pending_.size();
    const auto can_blame = [&](const Suspect& suspect) {
        return suspect && window_.charge(suspect.index) != nullptr;
    };
    u32 left = pending.gap.previous_cycles + pending.gap.own_cycles;
    const bool stalls = left != 0;
    PerCause<u32> cycles;
    left -= cycles[Cause::memory] = memory_lag_.take(number, left, can_blame(pending.load));
    left -= cycles[Cause::branch] = branch_lag_.take(number, left, can_blame(pending.branch));
    if (stalls) {
        // A rough model's front end is held against the trace's.
        cycles[Cause::frontend] = take_from(left, pending.front_cycles);
        const bool is_refuted = !follows_closely_ && pending.all_hit.limit == Cause::frontend;
        cycles[Cause::busy_unit] = take_from(left, pending.all_hit.unit_wait);
        cycles[Cause::issue_width] = take_from(left, pending.all_hit.width_wait);
        cycles[is_refuted ? Cause::other : pending.all_hit.limit] += left;
        hand_out(pending, cycles);
    }
    pending_.pop_front();
}

void Retimer::hand_out(const Pending& pending, PerCause<u32> cycles) {
    const auto give = [&](Charge& charge, u32 room) {
        PerCause<u32> given;
        // The cycles before the next op is dispatched are the front end's before anything else's.
        for (const Cause cause : {Cause::branch, Cause::frontend, Cause::other, Cause::memory,
                                  Cause::dependency, Cause::busy_unit, Cause::issue_width}) {
            given[cause] = take_from(room, cycles[cause]);
            cycles[cause] -= given[cause];
            charge.causes[cause] += given[cause];
        }
        return given;
    };
    if (pending.gap.previous_cycles != 0) {
        Charge& branch = *window_.charge(pending.gap.previous);
        // A record has one load to blame, and this one may have found its own already.
        const bool has_load =
            branch.blamed_load != no_id && window_.charge(last_blamed_load_.index) != nullptr;
        const PerCause<u32> given = give(branch, pending.gap.previous_cycles);
        branch.own_redirect = given[Cause::branch];
        branch.caused += given[Cause::branch];
        blame_load(branch, has_load ? last_blamed_load_ : pending.load, given[Cause::memory]);
    }
    Charge& own = *window_.charge(pending.index);
    const PerCause<u32> given = give(own, pending.gap.own_cycles);
    blame_load(own, pending.load, given[Cause::memory]);
    if (given[Cause::branch] == 0) return;
    own.blamed_branch = pending.branch.op;
    window_.charge(pending.branch.index)->caused += given[Cause::branch];
}

void Retimer::blame_load(Charge& victim, Suspect load, u32 cycles) {
    if (cycles == 0) return;
    victim.blamed_load = load.op;
    victim.blamed_object = window_.touch(load.index)->object;
    window_.charge(load.index)->caused += cycles;
    last_blamed_load_ = load;
}

}  // namespace cycleprof
