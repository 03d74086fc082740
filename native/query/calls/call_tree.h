#pragma once

#include "query/calls/call_walker.h"

namespace cycleprof {

struct TreeRow {
    Source function;
    u32 depth = 0;
    bool is_inlined = false;
    u64 calls = 0;
    u64 recursive_calls = 0;  ///< Of those, the ones from below it in the tree.
    Cost self;
    Cost inclusive;
};

/// Costs by chain of calls. A call of a function that is already in the chain goes back to that
/// function's node, so a recursion adds no depth and each cycle is in one node.
class CallTree {
public:
    struct Step {
        u32 node = no_id;
        bool is_recursive = false;
    };

    static constexpr u32 root = 0;

    explicit CallTree(const Index& index) : index_(index) {}

    /// Where a call from `node` leads.
    Step follow(u32 node, const Activation& callee);

    void count_call(Step step) {
        ++nodes_[step.node].calls;
        nodes_[step.node].recursive_calls += step.is_recursive ? 1 : 0;
    }

    [[nodiscard]] Cost& self(u32 node) { return nodes_[node].self; }

    /// Depth first, the costliest callee first. The root's row has no name, and comes first.
    [[nodiscard]] std::vector<TreeRow> rows() const;

private:
    struct Node {
        u32 routine = no_id;
        u32 parent = no_id;
        bool is_inlined = false;
        u64 calls = 0;
        u64 recursive_calls = 0;
        Cost self;
    };

    const Index& index_;
    std::vector<Node> nodes_{1};
    IntegerMap<Step> steps_;
};

}  // namespace cycleprof
