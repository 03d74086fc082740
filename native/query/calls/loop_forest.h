#pragma once

#include <vector>

#include <boost/container/small_vector.hpp>
#include "base/hash.h"
#include "index/index.h"

namespace cycleprof {

/// Few instructions have more than one on either side.
using Neighbours = boost::container::small_vector<OpId, 2>;

/// How control went from instruction to instruction within calls: a call leads to the instruction
/// that it returns to.
class FlowGraph {
public:
    explicit FlowGraph(size_t op_count) : successors_(op_count) {}

    void add(OpId from, OpId to) {
        Neighbours& known = successors_[from];
        if (!known.empty() && (known.front() == to || known.back() == to)) return;
        if (known.empty() || edges_.try_emplace(pair_key(from, to)).second) known.push_back(to);
    }

    /// `op` is the first of a call.
    void add_entry(OpId op) { entries_.try_emplace(op); }

    [[nodiscard]] const Neighbours& successors(OpId op) const { return successors_[op]; }

    [[nodiscard]] bool is_entry(OpId op) const { return entries_.contains(op); }

private:
    std::vector<Neighbours> successors_;
    IntegerMap<bool> edges_;  ///< All but each op's first.
    IntegerMap<bool> entries_;
};

struct Loop {
    OpId header = 0;
    OpId control = 0;  ///< The branch that decides whether it goes on, whose line is the loop's.
    u32 parent = no_id;
    u32 depth = 1;
};

/// The cycles of a flow graph, each nested in those around it.
struct LoopForest {
    std::vector<Loop> loops;
    std::vector<u32> loop_of_op;  ///< The innermost.
};

LoopForest find_loops(const Index& index, const FlowGraph& graph);

}  // namespace cycleprof
