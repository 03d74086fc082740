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
    u32 routine = no_id;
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

    /// Where a call from `node` leads. Up to `unfolded_depth`, a recursion does add depth.
    Step follow(u32 node, const Activation& callee, u32 unfolded_depth = 0);

    void count_calls(Step step, u64 calls) {
        nodes_[step.node].calls += calls;
        nodes_[step.node].recursive_calls += step.is_recursive ? calls : 0;
    }

    [[nodiscard]] Cost& self(u32 node) { return nodes_[node].self; }

    /// Depth first, the costliest callee first. The root's row has no name, and comes first.
    [[nodiscard]] std::vector<TreeRow> rows(const Index& index) const;

    [[nodiscard]] bool is_well_formed() const;

    template <typename Archive>
    void archive(Archive& members) {
        members(nodes_);
    }

private:
    struct Node {
        u32 routine = no_id;
        u32 parent = no_id;
        bool is_inlined = false;
        u64 calls = 0;
        u64 recursive_calls = 0;
        Cost self;

        template <typename Archive>
        void archive(Archive& members) {
            members(routine, parent, is_inlined, calls, recursive_calls, self);
        }
    };

    std::vector<Node> nodes_{1};
    IntegerMap<Step> steps_;
};

}  // namespace cycleprof
