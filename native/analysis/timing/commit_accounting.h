#pragma once

#include <vector>

#include "analysis/step.h"

namespace cycleprof {

/// The cycles in which nothing committed, between one commit and the next.
struct Gap {
    RecordIndex previous;
    u32 previous_cycles = 0;  ///< Charged to the mispredicted branch that committed before them.
    u32 own_cycles = 0;       ///< Charged to the record that commits after them.
};

/// Charges each cycle of one thread to exactly one of its records, or shares it among those that
/// commit in it.
class CommitAccounting {
public:
    CommitAccounting(RecentBlocks& recent, Cycle first_cycle)
        : recent_(recent), last_commit_(first_cycle - 1) {}

    Gap charge(const Step& step);

    /// Settles the shares of a cycle whose first commit is before `index`.
    void settle_before(RecordIndex index);

private:
    void share_cycle();

    RecentBlocks& recent_;
    Cycle last_commit_;

    RecordIndex previous_;
    bool previous_mispredicted_ = false;
    std::vector<RecordIndex> sharers_;
};

}  // namespace cycleprof
