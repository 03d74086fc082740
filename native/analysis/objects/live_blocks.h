#pragma once

#include <functional>
#include <map>
#include <optional>

#include "index/catalog.h"

namespace cycleprof {

struct HeapBlock {
    AddressRange range;
    ObjectId object = no_id;
    RecordIndex born;
    u32 allocator_call = no_id;  ///< The op.
    size_t site_depth = 0;       ///< Of the frame that its site is in.
    u64 accesses = 0;
    u64 accessed_bytes = 0;

    /// As by a wrapper that checks it or puts a header on it, and not by code that fills it in.
    [[nodiscard]] bool is_hardly_touched() const {
        return accesses == 0 || (accesses <= 4 && accessed_bytes * 2 < range.size);
    }
};

/// Heap blocks between their allocation and their release. No two overlap.
class LiveBlocks {
public:
    /// Tells `on_end` of each block that it drops.
    explicit LiveBlocks(std::function<void(AddressRange)> on_end) : on_end_(std::move(on_end)) {}

    HeapBlock* containing(Address address) {
        if (last_ != nullptr && last_->range.contains(address)) return last_;
        const auto after = blocks_.upper_bound(address);
        if (after == blocks_.begin() || !std::prev(after)->second.range.contains(address))
            return nullptr;
        return last_ = &std::prev(after)->second;
    }

    /// An arena is emptied with no call for each block, so a new block ends those that it overlaps.
    void add(const HeapBlock& block) {
        remove_overlapping(block.range);
        blocks_.insert_or_assign(block.range.start, block);
    }

    std::optional<HeapBlock> remove(Address start) {
        last_ = nullptr;
        const auto node = blocks_.extract(start);
        if (node.empty()) return std::nullopt;
        on_end_(node.mapped().range);
        return node.mapped();
    }

    void remove_overlapping(AddressRange range) {
        last_ = nullptr;
        auto at = blocks_.lower_bound(range.start);
        if (at != blocks_.begin() && std::prev(at)->second.range.overlaps(range)) --at;
        for (; at != blocks_.end() && at->first < range.end(); at = blocks_.erase(at))
            on_end_(at->second.range);
    }

private:
    std::function<void(AddressRange)> on_end_;
    std::map<Address, HeapBlock> blocks_;
    HeapBlock* last_ = nullptr;
};

}  // namespace cycleprof
