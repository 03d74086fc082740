#pragma once

#include <deque>
#include <span>
#include <vector>

#include "base/hash.h"
#include "index/block.h"
#include "index/cost_table.h"

namespace cycleprof {

/// Costs summed by op. The index has them ready-made for the whole run.
struct Totals {
    CostTable ops;
    std::span<const AccessTotal> accesses;
    std::span<const Blame> blames;
    std::span<const Cost> threads;  ///< The same costs, by thread.
};

/// Sums records into `Totals`, for the index or for a part of the run.
class TotalsBuilder {
public:
    TotalsBuilder(std::span<const StaticOp> ops, size_t thread_count);

    void add(const Record& record, const Charge& charge, const AccessOutcome& outcome) {
        if (record.is(Record::warm_up)) return;
        const StaticOp& op = ops_[record.op];
        OpSums& sums = sums_[record.op];
        if (threads_.size() > 1) add_record(threads_[record.thread], op, record, charge, outcome);
        if (op.access != Access::none)
            access_cost(sums, record.op, outcome.object).add(op.access, outcome, charge);
        if ((charge.stall | charge.caused | (record.marks & ~Timing::has_latency)) == 0) {
            sums.plain_records += charge.weight;
            sums.plain_ticks += u64{charge.share} * charge.weight;
            return;
        }
        add_record(rest_of(sums), op, record, charge);
        if ((charge.causes[Cause::memory] | charge.causes[Cause::branch]) != 0)
            add_blames(record.op, charge);
    }

    /// These are of other records of the same run.
    void add(const TotalsBuilder& more);
    void add(OpId op, const CodeCost& more) { rest_of(sums_[op]) += more; }
    void add(const AccessTotal& more) {
        access_cost(sums_[more.op], more.op, more.object) += more.cost;
    }
    void add(const Blame& more);
    void add_to_thread(size_t thread, const Cost& more) { threads_[thread] += more; }

    /// Valid until the next `add`. `counts` are as `Records::op_counts` has them, and take the
    /// place of the estimates that they can.
    [[nodiscard]] Totals totals(std::span<const u64> counts = {});

private:
    /// Most records neither stall nor cause a stall, and many ops have no others. A count then says
    /// all that is not in `accesses_`, in an eighth of the room that a `Cost` takes.
    struct OpSums {
        u64 plain_records = 0;
        u64 plain_ticks = 0;
        u32 rest = no_id;  ///< Among `rests_`, the cost of its other records.
        u32 last_access = no_id;
    };

    CodeCost& rest_of(OpSums& sums) {
        if (sums.rest == no_id) {
            sums.rest = static_cast<u32>(rests_.size());
            rests_.emplace_back();
        }
        return rests_[sums.rest];
    }
    [[nodiscard]] CodeCost cost_of(OpId op) const;
    AccessCost& access_cost(OpSums& sums, OpId op, ObjectId object) {
        u32& position = sums.last_access;
        if (position == no_id || accesses_[position].object != object)
            position = find_access(op, object, position);
        return accesses_[position].cost;
    }

    u32 find_access(OpId op, ObjectId object, u32 last);
    void add_blames(OpId victim, const Charge& charge);

    std::span<const StaticOp> ops_;
    std::vector<OpSums> sums_;
    std::deque<CodeCost> rests_;
    std::vector<Cost> threads_;
    std::vector<AccessTotal> accesses_;

    IntegerMap<u32> access_positions_;  ///< Of the ops that have several objects.
    std::vector<Blame> blames_;
    std::vector<u32> last_blame_of_op_;
    IntegerMap<u32> culprit_numbers_;
    IntegerMap<u32> blame_positions_;
};

}  // namespace cycleprof
