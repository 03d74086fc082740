#include "analysis/timing/commit_accounting.h"

#include <algorithm>

#include "base/error.h"

namespace cycleprof {

Gap CommitAccounting::charge(const Step& step) {
    const Cycle commit = step.record.commit;
    Gap gap{.previous = previous_};
    if (commit > last_commit_) {
        share_cycle();
        const i64 idle = commit - last_commit_ - 1;
        if (idle > std::numeric_limits<i32>::max())
            fail("Nothing commits for {} cycles before cycle {}, which is past our limit.", idle,
                 commit.value);
        if (Charge* branch = previous_mispredicted_ ? recent_.charge(previous_) : nullptr) {
            // An op that is never dispatched, as a NOP is not, is on its way until it commits.
            const Cycle dispatch =
                step.stages.dispatch == unknown_cycle ? commit : step.stages.dispatch;
            gap.previous_cycles =
                static_cast<u32>(std::clamp<i64>(dispatch - last_commit_ - 1, 0, idle));
            branch->stall += gap.previous_cycles;
        }
        gap.own_cycles = static_cast<u32>(idle) - gap.previous_cycles;
        recent_.charge(step.index)->stall = gap.own_cycles;
        sharers_.push_back(step.index);
    } else if (!sharers_.empty()) {
        sharers_.push_back(step.index);
    }
    last_commit_ = commit;

    previous_ = step.index;
    previous_mispredicted_ = step.record.is(Record::mispredicted);
    return gap;
}

void CommitAccounting::settle_before(RecordIndex index) {
    if (!sharers_.empty() && sharers_.front() < index) share_cycle();
}

void CommitAccounting::share_cycle() {
    if (sharers_.empty()) return;
    const auto count = static_cast<u32>(sharers_.size());
    const u32 share = ticks_per_cycle / count;
    for (const RecordIndex index : sharers_) recent_.charge(index)->share = share;
    recent_.charge(sharers_.front())->share += ticks_per_cycle - share * count;
    sharers_.clear();
}

}  // namespace cycleprof
