#include "analysis/timing/stall_rule.h"

#include <algorithm>
#include <utility>

namespace cycleprof {

void StallRule::take(const Step& step, const Gap& gap) {
    const Stages& stages = step.stages;
    const Record& record = step.record;
    const bool has_front = stages.fetch != unknown_cycle && stages.dispatch >= stages.fetch;
    if (has_front) front_depth_ = std::min(front_depth_, stages.dispatch - stages.fetch);
    const bool restarts = std::exchange(after_system_call_, step.op.flow == Flow::system_call);
    if (gap.previous_cycles != 0) {
        Charge& branch = *window_.charge(gap.previous);
        branch.causes[Cause::branch] += gap.previous_cycles;
        branch.own_redirect = gap.previous_cycles;
        branch.caused += gap.previous_cycles;
    }
    if (gap.own_cycles == 0) return;

    Charge& charge = *window_.charge(step.index);
    const Cycle start = record.commit - i64{gap.own_cycles};
    u32 left = gap.own_cycles;
    const auto give = [&](Cause cause, i64 wanted) {
        const auto cycles = static_cast<u32>(std::clamp<i64>(wanted, 0, left));
        charge.causes[cause] += cycles;
        left -= cycles;
    };
    if (has_front)
        give(restarts ? Cause::other : Cause::frontend, stages.fetch + front_depth_ - start);
    if (record.supplier > Supplier::l1 || step.touch.missed) {
        give(Cause::memory, record.is(Record::has_latency)
                                ? i64{record.latency} + stages.retry_cycles
                                : i64{left});
        if (const u32 cycles = charge.causes[Cause::memory]) {
            charge.blamed_load = record.op;
            charge.blamed_object = step.touch.object;
            charge.caused += cycles;
        }
    }
    give(Cause::other, left);
}

}  // namespace cycleprof
