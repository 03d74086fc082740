// The two kinds of thing that an op waits for in a modelled core. Times are plain cycle numbers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "base/types.h"

namespace cycleprof {

/// So many uses a cycle: an issue width, or a unit's ports.
class Ports {
public:
    explicit Ports(u32 count) : count_(std::min(count, most)) {}

    [[nodiscard]] bool is_free(i64 cycle) const { return taken(cycle) < count_; }
    void take(i64 cycle) { slot(cycle) = tag(cycle) | std::min(taken(cycle) + 1, most); }

private:
    static constexpr u32 most = 0xff;
    static constexpr size_t horizon = 1024;

    static u32 tag(i64 cycle) { return static_cast<u32>(static_cast<u64>(cycle) / horizon) << 8; }
    u32& slot(i64 cycle) { return cycles_[static_cast<u64>(cycle) % horizon]; }
    [[nodiscard]] u32 taken(i64 cycle) const {
        const u32 held = cycles_[static_cast<u64>(cycle) % horizon] ^ tag(cycle);
        return held <= most ? held : 0;
    }

    u32 count_;
    std::array<u32, horizon> cycles_{};
};

/// So many entries, each held until some cycle: a scheduler's window, the reorder buffer, a queue.
class Entries {
public:
    explicit Entries(u32 count)
        : releases_(std::bit_ceil(count + 1), 0), mask_(releases_.size() - 1), end_(count) {}

    /// When the next entry is free; or, past `skipped` more, a later one.
    [[nodiscard]] i64 available(size_t skipped = 0) const {
        return releases_[(begin_ + skipped) & mask_];
    }

    /// Takes that entry.
    void hold_until(i64 release) {
        ++begin_;
        size_t at = end_++;
        for (; at > begin_ && releases_[(at - 1) & mask_] > release; --at)
            releases_[at & mask_] = releases_[(at - 1) & mask_];
        releases_[at & mask_] = release;
    }

private:
    std::vector<i64> releases_;  ///< A ring that ascends from `begin_` to `end_`.
    size_t mask_;
    size_t begin_ = 0;
    size_t end_;
};

}  // namespace cycleprof
