#include "index/totals.h"

namespace cycleprof {

TotalsBuilder::TotalsBuilder(std::span<const StaticOp> ops)
    : ops_(ops),
      costs_(ops.size()),
      last_access_of_op_(ops.size(), no_id),
      last_blame_of_op_(ops.size(), no_id) {}

void TotalsBuilder::add_blames(OpId victim, const Charge& charge) {
    if (const u32 cycles = charge.causes[Cause::memory])
        add(Blame{victim, charge.blamed_load, charge.blamed_object, 0, cycles});
    if (const u32 cycles = charge.causes[Cause::branch] - charge.own_redirect)
        add(Blame{victim, charge.blamed_branch, no_id, 1, cycles});
    if (charge.own_redirect != 0) add(Blame{victim, victim, no_id, 1, charge.own_redirect});
}

void TotalsBuilder::add(const Totals& more) {
    for (size_t op = 0; op < costs_.size(); ++op) costs_[op] += more.ops[op];
    for (const AccessTotal& total : more.accesses) add(total);
    for (const Blame& blame : more.blames) add(blame);
}

u32 TotalsBuilder::find_access(OpId op, ObjectId object) {
    const auto [entry, added] =
        access_positions_.try_emplace(pair_key(op, object), static_cast<u32>(accesses_.size()));
    if (added) accesses_.push_back({op, object, {}});
    return entry->second;
}

void TotalsBuilder::add(const Blame& more) {
    u32& last = last_blame_of_op_[more.victim];
    if (last != no_id && blames_[last].culprit == more.culprit &&
        blames_[last].object == more.object) {
        blames_[last].cycles += more.cycles;
        return;
    }
    const u32 culprit = culprit_numbers_
                            .try_emplace(pair_key(more.culprit, more.object),
                                         static_cast<u32>(culprit_numbers_.size()))
                            .first->second;
    const auto [entry, added] = blame_positions_.try_emplace(pair_key(more.victim, culprit),
                                                             static_cast<u32>(blames_.size()));
    last = entry->second;
    if (added) {
        blames_.push_back(more);
    } else {
        blames_[entry->second].cycles += more.cycles;
    }
}

}  // namespace cycleprof
