#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "base/types.h"

namespace cycleprof {

/// A table whose sets each keep their most recently used entries: the tags of a cache, a TLB, a
/// BTB. A key's low bits choose its set.
template <typename Value>
class SetAssociative {
public:
    static constexpr u64 no_key = ~u64{0};

    struct Entry {
        u64 key = no_key;
        [[no_unique_address]] Value value{};
    };

    SetAssociative(u32 sets, u32 ways) : sets_(sets), ways_(ways), entries_(size_t{sets} * ways) {}

    /// Null if it is not there. This is no use of it.
    Value* peek(u64 key) {
        for (Entry& entry : set_of(key))
            if (entry.key == key) return &entry.value;
        return nullptr;
    }

    /// The same, and it becomes the most recent. Any pointer lasts until its set next changes.
    [[gnu::always_inline]] Value* use(u64 key) {
        const std::span<Entry> set = set_of(key);
        if (set[0].key == key) return &set[0].value;
        for (size_t at = 1; at < set.size(); ++at) {
            if (set[at].key != key) continue;
            const Entry found = set[at];
            for (; at > 0; --at) set[at] = set[at - 1];
            set[0] = found;
            return &set[0].value;
        }
        return nullptr;
    }

    /// Of a key that is not there. Returns what it throws out, which may be `no_key`.
    Entry insert(u64 key, const Value& value) {
        const std::span<Entry> set = set_of(key);
        const Entry victim = set.back();
        std::shift_right(set.begin(), set.end(), 1);
        set[0] = {key, value};
        return victim;
    }

    /// Returns the entry, or `no_key`.
    Entry erase(u64 key) {
        const std::span<Entry> set = set_of(key);
        const auto found = std::ranges::find(set, key, &Entry::key);
        if (found == set.end()) return {};
        const Entry erased = *found;
        *std::shift_left(found, set.end(), 1) = {};
        return erased;
    }

    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

private:
    std::span<Entry> set_of(u64 key) {
        const u64 set = (sets_ & (sets_ - 1)) == 0 ? key & (sets_ - 1) : key % sets_;
        return {entries_.data() + set * ways_, ways_};
    }

    u64 sets_;
    size_t ways_;
    std::vector<Entry> entries_;  ///< Each set's most recent first.
};

}  // namespace cycleprof
