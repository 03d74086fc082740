#include "query/calls/loop_forest.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>

namespace cycleprof {
namespace {

/// Code that is all indirect jumps would otherwise nest as deep as it has targets.
constexpr u32 deepest_nest = 24;

/// A loop is a strongly connected set of instructions. Those within it are what is still so once
/// the ways back to its header are taken away.
class LoopFinder {
public:
    LoopFinder(const Index& index, const FlowGraph& graph)
        : index_(index),
          graph_(graph),
          forest_{{}, std::vector<u32>(index.ops().size(), no_id)},
          predecessors_(index.ops().size()),
          position_(index.ops().size()) {
        for (OpId op = 0; op < predecessors_.size(); ++op)
            for (const OpId next : graph.successors(op)) predecessors_[next].push_back(op);
    }

    LoopForest run() {
        std::vector<OpId> all(index_.ops().size());
        std::iota(all.begin(), all.end(), 0);
        find_within(no_id, all);
        return std::move(forest_);
    }

private:
    [[nodiscard]] std::vector<std::vector<OpId>> cycles_within(u32 loop,
                                                               const std::vector<OpId>& ops) {
        const OpId header = loop == no_id ? no_id : forest_.loops[loop].header;
        for (u32 at = 0; at < ops.size(); ++at) position_[ops[at]] = at;
        std::vector<std::pair<u32, u32>> edges;
        std::vector<bool> repeats(ops.size());
        for (u32 at = 0; at < ops.size(); ++at) {
            for (const OpId next : graph_.successors(ops[at])) {
                if (next == header || forest_.loop_of_op[next] != loop) continue;
                edges.emplace_back(at, position_[next]);
                if (next == ops[at]) repeats[at] = true;
            }
        }
        using None = boost::no_property;
        const boost::compressed_sparse_row_graph<boost::directedS, None, None, None, u32> graph(
            boost::edges_are_sorted, edges.begin(), edges.end(), static_cast<u32>(ops.size()));
        std::vector<u32> component(ops.size());
        std::vector<std::vector<OpId>> sets(boost::strong_components(
            graph,
            boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, graph))));
        for (size_t at = 0; at < ops.size(); ++at) sets[component[at]].push_back(ops[at]);
        std::erase_if(sets, [&](const std::vector<OpId>& set) {
            return set.size() == 1 && !repeats[position_[set.front()]];
        });
        return sets;
    }

    void find_within(u32 parent, const std::vector<OpId>& ops) {
        const u32 depth = parent == no_id ? 1 : forest_.loops[parent].depth + 1;
        if (depth > deepest_nest) return;
        for (const std::vector<OpId>& body : cycles_within(parent, ops)) {
            const auto loop = static_cast<u32>(forest_.loops.size());
            for (const OpId op : body) forest_.loop_of_op[op] = loop;
            const OpId header = header_of(loop, body);
            std::vector<OpId> deciding = deciding_branches(loop, header, body);
            forest_.loops.push_back({header, header, parent, depth});
            find_within(loop, body);
            forest_.loops[loop].control =
                std::ranges::min(deciding, {}, [&](OpId op) { return rank_as_control(op, loop); });
        }
    }

    /// Where control enters. If the trace starts inside, the target of the longest branch back.
    [[nodiscard]] OpId header_of(u32 loop, const std::vector<OpId>& body) const {
        return std::ranges::max(body, {}, [&](OpId op) {
            bool is_entered = graph_.is_entry(op);
            u64 longest = 0;
            const Address pc = index_.ops()[op].pc;
            for (const OpId before : predecessors_[op]) {
                const Address from = index_.ops()[before].pc;
                is_entered |= forest_.loop_of_op[before] != loop;
                if (forest_.loop_of_op[before] == loop && from > pc)
                    longest = std::max(longest, from - pc);
            }
            return std::pair(is_entered, longest);
        });
    }

    /// Those that leave it; or, if none ever did, those that go back to its header.
    [[nodiscard]] std::vector<OpId> deciding_branches(u32 loop, OpId header,
                                                      const std::vector<OpId>& body) const {
        std::vector<OpId> exits;
        std::vector<OpId> latches;
        for (const OpId op : body) {
            for (const OpId next : graph_.successors(op)) {
                if (forest_.loop_of_op[next] != loop) exits.push_back(op);
                if (next == header) latches.push_back(op);
            }
        }
        return exits.empty() ? latches : exits;
    }

    /// A `for` or `while` comes before any `break` in its body, and before what is inlined there.
    [[nodiscard]] std::tuple<bool, u32, u32> rank_as_control(OpId op, u32 loop) const {
        u32 place = index_.op_origins()[op].place;
        if (place == no_id) return {forest_.loop_of_op[op] != loop, no_id, 0};
        const u32 line = index_.places()[place].line;
        u32 inlining = 0;
        while ((place = index_.places()[place].caller) != no_id) ++inlining;
        return {forest_.loop_of_op[op] != loop, inlining, line};
    }

    const Index& index_;
    const FlowGraph& graph_;
    LoopForest forest_;
    std::vector<Neighbours> predecessors_;
    std::vector<u32> position_;
};

}  // namespace

LoopForest find_loops(const Index& index, const FlowGraph& graph) {
    return LoopFinder(index, graph).run();
}

}  // namespace cycleprof
