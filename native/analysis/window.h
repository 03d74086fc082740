#pragma once

#include <array>

#include "index/block.h"

namespace cycleprof {

/// The block under analysis and the one before it. A pass learns some of a record's cost only
/// from later records, and can still amend it here.
class Window {
public:
    [[nodiscard]] Block& current() { return blocks_[newest_]; }
    [[nodiscard]] Block& previous() { return blocks_[1 - newest_]; }
    /// Makes the current block the previous one. The new current one is to be overwritten.
    void advance() { newest_ = 1 - newest_; }

    /// Null for a record that has left the window; likewise `touch` and `record`.
    [[nodiscard]] Charge* charge(RecordIndex index) { return find(&Block::charges, index); }
    [[nodiscard]] Touch* touch(RecordIndex index) { return find(&Block::touches, index); }
    [[nodiscard]] const Record* record(RecordIndex index) { return find(&Block::records, index); }

private:
    template <typename T>
    T* find(std::vector<T> Block::*array, RecordIndex index) {
        for (Block& block : blocks_)
            if (index - block.first < block.size()) return &(block.*array)[index - block.first];
        return nullptr;
    }

    std::array<Block, 2> blocks_;
    size_t newest_ = 0;
};

/// The record that a pass is looking at.
struct Step {
    RecordIndex index;
    const StaticOp& op;
    const Record& record;
    const Stages& stages;
    const Values& values;
    Touch& touch;
    Transfer& transfer;
};

}  // namespace cycleprof
