#include "index/totals.h"
#include <algorithm>
#include <numeric>

namespace cycleprof {

TotalsBuilder::TotalsBuilder(std::span<const StaticOp> ops, size_t thread_count)
    : ops_(ops), sums_(ops.size()), threads_(thread_count), last_blame_of_op_(ops.size(), no_id) {
    // Growing it would need its room twice over. What is not used is never touched.
    accesses_.reserve(ops.size());
}

void TotalsBuilder::add_blames(OpId victim, const Charge& charge) {
    const u64 weight = charge.weight;
    if (const u32 cycles = charge.causes[Cause::memory])
        add(Blame{victim, charge.blamed_load, charge.blamed_object, 0, cycles * weight});
    if (const u32 cycles = charge.causes[Cause::branch] - charge.own_redirect)
        add(Blame{victim, charge.blamed_branch, no_id, 1, cycles * weight});
    if (charge.own_redirect != 0)
        add(Blame{victim, victim, no_id, 1, charge.own_redirect * weight});
}

void TotalsBuilder::add(const TotalsBuilder& more) {
    for (OpId op = 0; op < sums_.size(); ++op) {
        const OpSums& sums = more.sums_[op];
        sums_[op].plain_records += sums.plain_records;
        sums_[op].plain_ticks += sums.plain_ticks;
        if (sums.rest != no_id) add(op, more.rests_[sums.rest]);
    }
    for (const AccessTotal& total : more.accesses_) add(total);
    for (const Blame& blame : more.blames_) add(blame);
    for (size_t thread = 0; thread < threads_.size(); ++thread)
        add_to_thread(thread, more.threads_[thread]);
}

CodeCost TotalsBuilder::cost_of(OpId op) const {
    const OpSums& sums = sums_[op];
    CodeCost cost = sums.rest == no_id ? CodeCost{} : rests_[sums.rest];
    cost.base_ticks += sums.plain_ticks;
    for (u64 left = sums.plain_records; left != 0;) {
        const Charge many{.weight = static_cast<u32>(std::min<u64>(left, no_id))};
        add_record(cost, ops_[op], {}, many);
        left -= many.weight;
    }

    return cost;
}

namespace {

/// Makes the threads' estimates add up to `total`, in their own proportions.
void share_out(u64 total, u64 CodeCost::*count, std::span<Cost> threads) {
    u64 estimated = 0;
    for (const Cost& thread : threads) estimated += thread.*count;
    for (Cost& thread : threads) {
        const u64 own = thread.*count;
        thread.*count = own == estimated ? total
                                         : static_cast<u64>(static_cast<double>(total) *
                                                            static_cast<double>(own) /
                                                            static_cast<double>(estimated));
        total -= std::min(total, thread.*count);
        estimated -= own;
    }
}

}  // namespace

Totals TotalsBuilder::totals(std::span<const u64> counts) {
    std::vector<u32> by_op(accesses_.size());
    std::iota(by_op.begin(), by_op.end(), 0);
    std::ranges::sort(by_op, {}, [&](u32 at) { return accesses_[at].op; });
    auto access = by_op.begin();
    ColumnWriter rows;
    Cost sum;
    for (OpId op = 0; op < sums_.size(); ++op) {
        Cost cost{cost_of(op), {}};
        for (; access != by_op.end() && accesses_[*access].op == op; ++access)
            cost.access += accesses_[*access].cost;
        if (op < counts.size() && counts[op] != unknown_count) {
            cost.micro_ops = counts[op];
            cost.instructions = ops_[op].micro_op == 0 ? counts[op] : 0;
            cost.flops = ops_[op].flops * counts[op];
        }
        CostTable::add_row(cost, rows);
        sum += cost;
    }
    if (threads_.size() == 1) threads_.front() = sum;
    if (!counts.empty())
        for (const auto count : {&Cost::micro_ops, &Cost::instructions, &Cost::flops})
            share_out(sum.*count, count, threads_);
    return {CostTable(rows.bytes()), accesses_, blames_, threads_};
}

u32 TotalsBuilder::find_access(OpId op, ObjectId object, u32 last) {
    auto position = static_cast<u32>(accesses_.size());
    if (last != no_id) {
        access_positions_.try_emplace(pair_key(op, accesses_[last].object), last);
        position = access_positions_.try_emplace(pair_key(op, object), position).first->second;
    }
    if (position == accesses_.size()) accesses_.push_back({op, object, {}});
    return position;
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
