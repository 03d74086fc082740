#include "index/totals.h"

namespace cycleprof {

TotalsBuilder::TotalsBuilder(std::span<const StaticOp> ops)
    : ops_(ops), costs_(ops.size()), last_access_of_op_(ops.size(), no_id) {}

void TotalsBuilder::add(const Record& record, const Charge& charge, const Touch& touch) {
    if (record.is(Record::warm_up)) return;
    const StaticOp& op = ops_[record.op];
    add_record(costs_[record.op], op, record, charge, touch);
    if (op.access != Access::none)
        access_cost(record.op, touch.object).add(op.access, touch, charge.caused);
    if (charge.stall == 0) return;
    if (const u32 cycles = charge.causes[Cause::memory])
        blame({record.op, charge.blamed_load, charge.blamed_object, 0, cycles});
    if (const u32 cycles = charge.causes[Cause::branch] - charge.own_redirect)
        blame({record.op, charge.blamed_branch, no_id, 1, cycles});
    if (charge.own_redirect != 0) blame({record.op, record.op, no_id, 1, charge.own_redirect});
}

AccessCost& TotalsBuilder::access_cost(OpId op, ObjectId object) {
    u32& position = last_access_of_op_[op];
    if (position == no_id || accesses_[position].object != object) {
        const auto [entry, added] =
            access_positions_.try_emplace(pair_key(op, object), static_cast<u32>(accesses_.size()));
        if (added) accesses_.push_back({op, object, {}});
        position = entry->second;
    }
    return accesses_[position].cost;
}

void TotalsBuilder::blame(const Blame& more) {
    const u32 culprit = culprit_numbers_
                            .try_emplace(pair_key(more.culprit, more.object),
                                         static_cast<u32>(culprit_numbers_.size()))
                            .first->second;
    const auto [entry, added] = blame_positions_.try_emplace(pair_key(more.victim, culprit),
                                                             static_cast<u32>(blames_.size()));
    if (added) {
        blames_.push_back(more);
    } else {
        blames_[entry->second].cycles += more.cycles;
    }
}

}  // namespace cycleprof
