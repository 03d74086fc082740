#include "query/views/stacks.h"

#include <fmt/core.h>

#include "query/calls/routines.h"
#include "query/views/open_calls.h"

namespace cycleprof {
namespace {

/// Each call keeps its node.
struct TreeGrower {
    using Call = OpenCall<u32>;

    u32 routine_count;
    u32 unfolded_depth;
    CallTree tree;

    void open(Call& call, const Call* caller) {
        if (call.how.start == Activation::Start::split && caller != nullptr) {
            call.state = caller->state;
            return;
        }
        Activation how = call.how;
        how.routine = callee_number(call, routine_count);
        const CallTree::Step step =
            tree.follow(caller == nullptr ? CallTree::root : caller->state, how, unfolded_depth);
        tree.count_calls(step, how.is_new() ? 1 : 0);
        call.state = step.node;
    }

    void add(const Call& call, const Event& event, bool is_selected) {
        if (is_selected)
            add_record(tree.self(call.state), event.op, event.record, event.charge, event.outcome);
    }

    void close(const Call& /*call*/, const Call* /*caller*/, Ending /*ending*/) {}
};

}  // namespace

std::string name_of_call(const Index& index, u32 routine, OpId first_op) {
    if (const auto name = source_of_routine(index, routine).function) return *name;
    return first_op == no_id ? "(no symbol)" : fmt::format("{:#x}", index.ops()[first_op].pc.value);
}

Stacks sum_stacks(Selection& selection, u32 unfolded_depth, double least_share) {
    const Index& index = selection.index();
    TreeGrower grower{static_cast<u32>(index.routines().size()), unfolded_depth};
    walk_open_calls<u32>(selection, true, grower);
    Stacks stacks{selection.coverage(), grower.tree.rows(index)};
    const u64 ticks = stacks.rows.front().inclusive.ticks();
    stacks.unattributed_cycles = (stacks.coverage.ticks - ticks) / ticks_per_cycle;
    std::erase_if(stacks.rows, [&](const TreeRow& row) {
        return static_cast<double>(row.inclusive.ticks()) <
               least_share * static_cast<double>(ticks);
    });
    for (TreeRow& row : stacks.rows)
        if (row.depth != 0 && !row.function.function)
            row.function.function =
                name_of_call(index, row.routine, row.routine - grower.routine_count - 1);
    return stacks;
}

}  // namespace cycleprof
