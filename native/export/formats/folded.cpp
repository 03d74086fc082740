// A line for each chain of calls, "outer;inner COUNT", as flame graphs' tools read.
#include <algorithm>

#include "base/text.h"
#include "export/events.h"
#include "export/formats/formats.h"
#include "query/views/stacks.h"

namespace cycleprof {
namespace {

constexpr u32 deepest_recursion = 256;

std::string frame_name(std::string name) {
    std::ranges::replace(name, ';', ':');
    return on_one_line(std::move(name));
}

/// The op's function, and then those inlined into it.
std::string frames_at(const SampledRun& run, OpId op) {
    const Index& index = run.index();
    std::string inlined;
    for (u32 id = index.op_origins()[op].place; id != no_id; id = index.places()[id].caller)
        if (const Place& place = index.places()[id]; place.caller != no_id)
            inlined.insert(0, ";" + frame_name(index.text(place.function)));
    return frame_name(run.function_row(op).name.value_or("")) + inlined;
}

}  // namespace

void write_sampled_folded(SampleSelection& selection, const ExportChoices& /*choices*/,
                          Output& output) {
    const SampledRun& run = selection.run();
    const std::vector<Tally> by_stack = selection.by_stack();
    std::vector<std::string> frames(run.index().ops().size());
    std::map<std::string, u64> chains;
    for (u32 stack = 0; stack < by_stack.size(); ++stack) {
        if (by_stack[stack].samples == 0) continue;
        std::string chain;
        for (const OpId op : run.ops_from_outermost(stack)) {
            if (frames[op].empty()) frames[op] = frames_at(run, op);
            chain += (chain.empty() ? "" : ";") + frames[op];
        }
        chains[chain] += by_stack[stack].value;
    }
    for (const auto& [chain, value] : chains) output.print("{} {}\n", chain, value);
}

void write_folded(Selection& selection, const ExportChoices& choices, Output& output) {
    Rounder rounder(choose_event(selection.index(), choices.event));
    const Stacks stacks = sum_stacks(selection, deepest_recursion, 0);
    std::string chain;
    std::vector<size_t> lengths{0};
    for (const TreeRow& row : stacks.rows) {
        if (row.depth == 0) continue;
        lengths.resize(row.depth);
        chain.resize(lengths.back());
        chain += (row.depth == 1 ? "" : ";") + frame_name(*row.function.function);
        lengths.push_back(chain.size());
        if (const u64 count = rounder.take(row.self); count != 0)
            output.print("{} {}\n", chain, count);
    }
    if (const u64 count =
            rounder.take({{.base_ticks = stacks.unattributed_cycles * ticks_per_cycle}, {}});
        count != 0)
        output.print("{} {}\n", unattributed_name, count);
}

}  // namespace cycleprof
