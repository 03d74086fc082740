#pragma once

#include "index/block.h"

namespace cycleprof {

/// The block under analysis and the one before it. A pass learns some of a record's cost only
/// from later records, and can still amend it here.
class RecentBlocks {
public:
    /// At either end of the trace, one of the two is empty.
    void move_to(Block& previous, Block& current) {
        previous_ = &previous;
        current_ = &current;
    }

    /// Null for a record that has left them; likewise `outcome` and `record`.
    [[nodiscard]] Charge* charge(RecordIndex index) { return find(&Block::charges, index); }
    [[nodiscard]] AccessOutcome* outcome(RecordIndex index) {
        return find(&Block::outcomes, index);
    }
    [[nodiscard]] const Record* record(RecordIndex index) { return find(&Block::records, index); }

private:
    template <typename T>
    T* find(std::vector<T> Block::*array, RecordIndex index) {
        for (Block* block : {current_, previous_})
            if (std::vector<T>& all = block->*array; index - block->first < all.size())
                return &all[index - block->first];
        return nullptr;
    }

    Block* previous_ = nullptr;
    Block* current_ = nullptr;
};

/// The record that a pass is looking at.
struct Step {
    RecordIndex index;
    const StaticOp& op;
    const Record& record;
    const Stages& stages;
    const Values& values;
    AccessOutcome& outcome;
    Transfer& transfer;
    std::span<const Interlude> interludes;  ///< Just before it.
};

}  // namespace cycleprof
