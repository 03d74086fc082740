// Runs are matched as traces are. That code sums and ranks costs, so a tally goes through it as
// one: its value as the time, and its samples as the count.
#include "query/compare/diff.h"
#include "base/error.h"
#include "query/compare/inventory.h"
#include "samples/query/queries.h"

namespace cycleprof {
namespace {

Tally tally_of(const Cost& cost) { return {cost.micro_ops, cost.base_ticks}; }

Tally tally_of(const AccessCost& cost) { return {cost.loads, cost.stall_cycles}; }

Inventory inventory_of(SampleSelection& selection) {
    const SampledRun& run = selection.run();
    std::vector<Cost> costs(run.index().ops().size());
    std::vector<AccessTotal> accesses(run.index().objects().size());
    selection.scan([&](const Sample& sample, const Tally& tally) {
        Cost& cost = costs[run.op_of(sample.stack)];
        cost.micro_ops += tally.samples;
        cost.base_ticks += tally.value;
        if (sample.object >= accesses.size()) return;
        accesses[sample.object].object = sample.object;
        accesses[sample.object].cost += {.loads = tally.samples, .stall_cycles = tally.value};
    });
    std::erase_if(accesses, [](const AccessTotal& it) { return it.cost.loads == 0; });
    ColumnWriter rows;
    for (const Cost& cost : costs) CostTable::add_row(cost, rows);
    Inventory inventory = take_inventory(run.profile(), {CostTable(rows.bytes()), accesses});
    // A library may have changed where the program has not.
    for (const Module& module : run.index().modules()) inventory.elf_identity += module.identity;
    // Only the line table tells lines apart: which instructions were sampled is chance.
    for (Inventory::Body& body : inventory.bodies)
        for (Inventory::Line& line : body.lines) line.print.mnemonics = line.print.columns;
    return inventory;
}

template <typename Figures>
SampleDiff::Table table_of(const DiffTable<Figures>& matched) {
    SampleDiff::Table table{.count = matched.row_count};
    for (const DiffRow<Figures>& row : matched.rows) {
        SampleDiff::Row& sides = table.rows.emplace_back();
        for (const auto& side : row.runs) {
            sides.emplace_back();
            if (side)
                sides.back() = {.tally = tally_of(side->cost),
                                .source = side->source,
                                .name = row.name,
                                .kind = row.kind};
        }
    }
    return table;
}

}  // namespace

SampleDiff compare_samples(const std::vector<const SampledRun*>& runs, Options options,
                           Progress& progress) {
    if (options.thread)
        fail("A thread does not carry over: each run's threads have numbers of their own.");
    SampleDiff diff;
    std::vector<Inventory> inventories;
    bool have_addresses = true;
    for (const SampledRun* run : runs) {
        const std::string& name = run->index().records().origin().trace_name;
        std::optional<SampleSelection> selection;
        try {
            selection.emplace(*run, options, progress);
        } catch (const Error& error) {
            fail("{}: {}", name, error.what());
        }
        inventories.push_back(inventory_of(*selection));
        diff.runs.push_back(selection->coverage());
        have_addresses &= selection->has(SampledEvent::has_addresses);
        const EventRow& first = diff.runs.front().event;
        const EventRow& own = diff.runs.back().event;
        if (plain_event_name(own.name) != plain_event_name(first.name) || own.unit != first.unit) {
            fail("{} has {} in {}, which cannot be compared with {} in {}.", name, own.name,
                 own.unit, first.name, first.unit);
        }
        options.event = first.name;
    }
    Diff matched;
    match(inventories, options.limit, matched);
    diff.tables = {{"functions", table_of(matched.functions)}, {"lines", table_of(matched.lines)}};
    if (have_addresses) diff.tables["objects"] = table_of(matched.objects);
    return diff;
}

}  // namespace cycleprof
