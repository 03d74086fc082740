#pragma once

#include <span>
#include <vector>

#include "base/hash.h"
#include "index/block.h"

namespace cycleprof {

using CostTable = std::span<const Cost>;

/// Costs summed by op. The index has them ready-made for the whole run.
struct Totals {
    CostTable ops;
    std::span<const AccessTotal> accesses;
    std::span<const Blame> blames;
};

/// Sums records into `Totals`, for the index or for a part of the run.
class TotalsBuilder {
public:
    explicit TotalsBuilder(std::span<const StaticOp> ops);

    void add(const Record& record, const Charge& charge, const AccessOutcome& outcome) {
        if (record.is(Record::warm_up)) return;
        const StaticOp& op = ops_[record.op];
        add_record(costs_[record.op], op, record, charge, outcome);
        if (op.access != Access::none)
            access_cost(record.op, outcome.object).add(op.access, outcome, charge);
        if ((charge.causes[Cause::memory] | charge.causes[Cause::branch]) != 0)
            add_blames(record.op, charge);
    }

    /// These are of other records of the same run.
    void add(const Totals& more);
    void add(OpId op, const Cost& more) { costs_[op] += more; }
    void add(const AccessTotal& more) { access_cost(more.op, more.object) += more.cost; }
    void add(const Blame& more);

    /// Valid until the next `add`.
    [[nodiscard]] Totals totals() const { return {costs_, accesses_, blames_}; }

private:
    AccessCost& access_cost(OpId op, ObjectId object) {
        u32& position = last_access_of_op_[op];
        if (position == no_id || accesses_[position].object != object)
            position = find_access(op, object);
        return accesses_[position].cost;
    }

    u32 find_access(OpId op, ObjectId object);
    void add_blames(OpId victim, const Charge& charge);

    std::span<const StaticOp> ops_;
    std::vector<Cost> costs_;
    std::vector<AccessTotal> accesses_;
    std::vector<u32> last_access_of_op_;
    IntegerMap<u32> access_positions_;
    std::vector<Blame> blames_;
    std::vector<u32> last_blame_of_op_;
    IntegerMap<u32> culprit_numbers_;
    IntegerMap<u32> blame_positions_;
};

}  // namespace cycleprof
