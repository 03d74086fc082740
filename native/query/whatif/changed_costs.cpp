#include "query/whatif/changed_costs.h"

#include "query/compare/inventory.h"

namespace cycleprof {
namespace {

/// The model may take more from a row than the trace gave it.
template <AnyCost T>
void clamp_at_zero(T& cost) {
    CostWords<T> words = words_of(cost);
    for (u64& word : words) word = static_cast<u64>(std::max<i64>(static_cast<i64>(word), 0));
    cost = std::bit_cast<T>(words);
}

void make_possible(AccessCost& cost) {
    clamp_at_zero(cost);
    cost.load_misses = std::min(cost.load_misses, cost.loads);
}

void make_possible(Cost& cost) {
    cost.base_ticks = cost.ticks();
    cost.stall = 0;
    clamp_at_zero(cost);
    make_possible(cost.access);
}

}  // namespace

Diff diff_with(Selection& selection, const CostChanges& changes, size_t limit) {
    const Totals& measured = selection.totals();
    ColumnWriter rows;
    for (OpId op = 0; op < measured.ops.size(); ++op) {
        Cost cost = measured.ops[op];
        if (const auto found = changes.ops.find(op); found != changes.ops.end())
            cost += found->second;
        CostTable::add_row(cost, rows);
    }
    std::vector<AccessTotal> accesses(measured.accesses.begin(), measured.accesses.end());
    for (const auto& [object, cost] : changes.objects)
        accesses.push_back({0, static_cast<ObjectId>(object), cost});

    Inventory after =
        take_inventory(selection.profile(), {CostTable(rows.bytes()), accesses, {}, {}});
    for (Inventory::Function& function : after.functions) make_possible(function.cost);
    for (Inventory::Body& body : after.bodies)
        for (Inventory::Line& line : body.lines) make_possible(line.cost);
    for (Inventory::Line& line : after.lineless) make_possible(line.cost);
    for (ObjectRow& row : after.objects) make_possible(row.cost);

    Diff diff;
    diff.runs.assign(2, {&selection.index(), {}, 0, {}});
    match({take_inventory(selection.profile(), measured), std::move(after)}, limit, diff);
    return diff;
}

}  // namespace cycleprof
