#include "analysis/timing/stall_rule.h"

#include <algorithm>

namespace cycleprof {

void StallRule::take(const Step& step, const Gap& gap) {
    const Stages& stages = step.stages;
    const Record& record = step.record;
    const u32 front_cycles = front_.cycles_waited(step, gap);
    if (gap.previous_cycles != 0) {
        Charge& branch = *recent_.charge(gap.previous);
        branch.causes[tells_.mispredicts ? Cause::branch : Cause::other] += gap.previous_cycles;
        if (tells_.mispredicts) branch.caused += branch.own_redirect = gap.previous_cycles;
    }
    if (gap.own_cycles == 0) return;

    Charge& charge = *recent_.charge(step.index);
    u32 left = gap.own_cycles;
    const auto give = [&](Cause cause, i64 wanted) {
        const auto cycles = static_cast<u32>(std::clamp<i64>(wanted, 0, left));
        charge.causes[cause] += cycles;
        left -= cycles;
    };
    if (tells_.stages) give(Cause::frontend, front_cycles);
    if (tells_.misses && step.op.access != Access::none &&
        (record.supplier > Supplier::l1 || step.outcome.missed)) {
        give(Cause::memory, record.is(Record::has_latency)
                                ? i64{record.latency} + stages.retry_cycles
                                : i64{left});
        if (const u32 cycles = charge.causes[Cause::memory]) {
            charge.blamed_load = record.op;
            charge.blamed_object = step.outcome.object;
            charge.caused += cycles;
        }
    }
    give(Cause::other, left);
}

}  // namespace cycleprof
