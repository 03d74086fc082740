#include "query/calls/call_tree.h"

#include <algorithm>

#include "query/calls/routines.h"

namespace cycleprof {

CallTree::Step CallTree::follow(u32 node, const Activation& callee) {
    const auto [entry, added] =
        steps_.try_emplace(pair_key(node, callee.routine * 2 + (callee.is_inlined() ? 1 : 0)));
    if (!added) return entry->second;
    for (u32 above = node; above != root; above = nodes_[above].parent)
        if (nodes_[above].routine == callee.routine) return entry.value() = {above, true};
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
                        node.recursive_calls, node.self, inclusive[id]});
        std::ranges::stable_sort(children[id], {}, [&](u32 it) { return inclusive[it].ticks(); });
        for (const u32 child : children[id]) waiting.emplace_back(child, depth + 1);
    }
    return rows;
}

}  // namespace cycleprof
