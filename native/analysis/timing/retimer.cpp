#include "analysis/timing/retimer.h"

#include <cstdlib>
namespace cycleprof {
namespace {

u32 take_from(u32& pool, u32 wanted) {
    const u32 taken = std::min(pool, wanted);
    pool -= taken;
    return taken;
}
int knob(const char* n, int d) {
    const char* v = getenv(n);
    return v ? atoi(v) : d;
}
const int MODE = knob("MODE", 0), LOOK = knob("LOOK", 128), MM = knob("MM", 0);

}  // namespace

Retimer::Retimer(Window& window, const Machine& machine, Cycle first_cycle)
    : window_(window),
      machine_(machine),
      first_cycle_(first_cycle),
      reach_(machine.core.value().reorder_buffer),
      all_hit_(machine.core.value()),
      ideal_(machine.core.value()),
      as_run_(machine.core.value()),
      all_predicted_(machine.core.value()) {}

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
    const Seen* producer = seen_before(step, step.stages.woken_by);
    const Seen* replayer = seen_before(step, step.stages.replayed_by);
    Suspect load = producer == nullptr ? Suspect{} : if_recent(producer->load);
    const bool waited_for_it = load && load.index == producer->index;
    if (replayer != nullptr && !waited_for_it && (!load || replayer->load.index > load.index))
        load = replayer->load;
    if (!load && taken_ == last_mispredict_.number + 1) load = if_recent(load_behind_mispredict_);
    return load;
}

void Retimer::take(const Step& step, const Gap& gap) {
    const Stages& stages = step.stages;
    const bool executes = stages.execute != unknown_cycle && stages.complete >= stages.execute;
    const auto latency = static_cast<u32>(executes ? stages.complete - stages.execute : 0);
    const u32 excess = step.touch.missed
                           ? machine_.access_latency(step.op.op_class, step.record.latency) -
                                 machine_.hit_latency()
                           : 0;
    const Seen* producer = seen_before(step, stages.woken_by);
    const bool mispredicted = step.record.is(Record::mispredicted);
    const bool refetches = step.record.is(Record::order_violation);

    TimedOp timed{.op = step.op,
                  .address = step.record.address,
                  .latency = latency - std::min(latency, excess),
                  .fetch_stall = stages.fetch_stall,
                  .waits_for = producer != nullptr && producer->is_store
                                   ? static_cast<u32>(taken_ - producer->number)
                                   : 0,
                  .redirects = refetches};
    const Timing ideal = ideal_.run(timed);
    timed.redirects = refetches || mispredicted;
    const i64 all_hit = all_hit_.run(timed).commit;
    timed.latency = latency;
    timed.misses = step.touch.missed;
    const i64 as_run = as_run_.run(timed).commit;
    timed.redirects = refetches;
    const i64 all_predicted = all_predicted_.run(timed).commit;

    const i64 real = step.record.commit - first_cycle_;
    memory_lag_.push(taken_, (MM ? as_run : real) - all_hit);
    branch_lag_.push(taken_, MODE == 0   ? all_hit - ideal.commit
                             : MODE == 1 ? as_run - all_predicted
                                         : real - all_predicted);

    const Suspect load = load_behind(step);
    seen_[step.index.value % seen_.size()] = {step.index, taken_, step.op.access == Access::store,
                                              load};
    pending_.push_back({step.index, gap, ideal, load ? load : if_recent(last_late_load_),
                        if_recent(last_mispredict_)});
    if (mispredicted) {
        last_mispredict_ = {step.index, taken_, step.record.op};
        load_behind_mispredict_ = load;
    }
    ++taken_;
    if (pending_.size() > u64(LOOK)) settle_oldest();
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
        cycles[Cause::busy_unit] = take_from(left, pending.ideal.unit_wait);
        cycles[Cause::issue_width] = take_from(left, pending.ideal.width_wait);
        cycles[pending.ideal.limit] += left;
        hand_out(pending, cycles);
    }
    pending_.pop_front();
}

void Retimer::hand_out(const Pending& pending, PerCause<u32> cycles) {
    if (cycles[Cause::memory] != 0)
        window_.charge(pending.load.index)->caused += cycles[Cause::memory];
    if (cycles[Cause::branch] != 0)
        window_.charge(pending.branch.index)->caused += cycles[Cause::branch];
    const auto give = [&](RecordIndex index, u32 room) {
        if (room == 0) return;
        Charge& charge = *window_.charge(index);
        // The cycles before the next op is dispatched are the front end's before anything else's.
        for (const Cause cause : {Cause::branch, Cause::frontend, Cause::other, Cause::memory,
                                  Cause::dependency, Cause::busy_unit, Cause::issue_width}) {
            const u32 taken = take_from(room, cycles[cause]);
            cycles[cause] -= taken;
            charge.causes[cause] += taken;
            if (taken != 0 && cause == Cause::branch) charge.blamed_branch = pending.branch.op;
            if (taken != 0 && cause == Cause::memory) {
                charge.blamed_load = pending.load.op;
                charge.blamed_object = window_.touch(pending.load.index)->object;
            }
        }
    };
    give(pending.gap.previous, pending.gap.previous_cycles);
    give(pending.index, pending.gap.own_cycles);
}

}  // namespace cycleprof
