#include "query/calls/call_tree.h"

#include <algorithm>

#include "query/calls/routines.h"

namespace cycleprof {

CallTree::Step CallTree::follow(u32 node, const Activation& callee, u32 unfolded_depth) {
    const auto [entry, added] =
        steps_.try_emplace(pair_key(node, callee.routine * 2 + (callee.is_inlined() ? 1 : 0)));
    if (!added) return entry->second;
    u32 depth = 0;
    u32 same = no_id;
    for (u32 above = node; above != root; above = nodes_[above].parent, ++depth)
        if (same == no_id && nodes_[above].routine == callee.routine) same = above;
    // Functions that call each other can have a new chain for every call.
    constexpr size_t most_unfolded = 1 << 18;
    if (same != no_id && (depth >= unfolded_depth || nodes_.size() > most_unfolded))
        return entry.value() = {same, true};
    nodes_.push_back({callee.routine, node, callee.is_inlined()});
    return entry.value() = {static_cast<u32>(nodes_.size() - 1)};
}

bool CallTree::is_well_formed() const {
    for (size_t id = 1; id < nodes_.size(); ++id)
        if (nodes_[id].parent >= id) return false;
    return !nodes_.empty();
}

std::vector<TreeRow> CallTree::rows(const Index& index) const {
    std::vector<Cost> inclusive(nodes_.size());
    std::vector<std::vector<u32>> children(nodes_.size());
    for (auto id = static_cast<u32>(nodes_.size()); id-- > 0;) {
        inclusive[id] += nodes_[id].self;
        if (id == root || inclusive[id].micro_ops == 0) continue;
        inclusive[nodes_[id].parent] += inclusive[id];
        children[nodes_[id].parent].push_back(id);
    }
    std::vector<TreeRow> rows;
    for (std::vector<std::pair<u32, u32>> waiting{{root, 0}}; !waiting.empty();) {
        const auto [id, depth] = waiting.back();
        waiting.pop_back();
        const Node& node = nodes_[id];
        rows.push_back({source_of_routine(index, node.routine), depth, node.is_inlined, node.calls,
                        node.recursive_calls, node.self, inclusive[id], node.routine});
        std::ranges::stable_sort(children[id], {}, [&](u32 it) { return inclusive[it].ticks(); });
        for (const u32 child : children[id]) waiting.emplace_back(child, depth + 1);
    }
    return rows;
}

}  // namespace cycleprof
