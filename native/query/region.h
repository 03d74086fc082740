#pragma once

#include <optional>
#include <string>
#include <vector>

#include "index/format.h"
#include "query/spread.h"

namespace cycleprof {

/// Some of a run's records. A block with none of them takes no room.
class RecordSet {
public:
    void insert(RecordIndex index) {
        const size_t number = index.value / records_per_block;
        if (number >= blocks_.size()) blocks_.resize(number + 1);
        blocks_[number].resize(records_per_block);
        blocks_[number][index.value % records_per_block] = true;
    }

    [[nodiscard]] bool has_any_in(size_t block) const {
        return block < blocks_.size() && !blocks_[block].empty();
    }

    [[nodiscard]] bool contains(RecordIndex index) const {
        const size_t number = index.value / records_per_block;
        return has_any_in(number) && blocks_[number][index.value % records_per_block];
    }

private:
    std::vector<std::vector<bool>> blocks_;
};

/// A part of the run that queries can be limited to.
struct Region {
    std::string description;
    std::optional<Cycle> from;
    std::optional<Cycle> to;
    std::optional<u32> thread;
    /// Absent if the region is just those cycles of that thread.
    std::optional<RecordSet> records;
    u64 passes = 0;
    u64 unfinished_passes = 0;
    std::optional<Spread> pass_ticks;  ///< Of the finished ones.
};

}  // namespace cycleprof
