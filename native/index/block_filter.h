#pragma once

#include <span>
#include <string>
#include <vector>

#include "index/block.h"

namespace cycleprof {

/// A set of numbers, as ascending runs that do not touch.
class RunSet {
public:
    struct Run {
        u64 first;
        u64 last;
        friend bool operator==(Run, Run) = default;
    };

    RunSet() = default;
    /// Takes runs in any order, overlapping or not.
    explicit RunSet(std::vector<Run> runs);

    [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
    [[nodiscard]] bool overlaps(Run run) const;
    /// Closes the narrowest gaps until at most `most` runs are left.
    void coarsen(size_t most);

private:
    std::vector<Run> runs_;
};

/// What a query looks for, so that it can pass over the blocks that hold none of it.
struct BlockFilter {
    enum Key : u8 { ops, objects, addresses };

    Key key;
    RunSet wanted;

    /// May say yes wrongly, never no.
    [[nodiscard]] bool admits(std::string_view summary) const;
};

/// Summarises a block with its outcomes, for `BlockFilter::admits`.
std::string summarise_block(const Block& block, std::span<const StaticOp> ops);

}  // namespace cycleprof
