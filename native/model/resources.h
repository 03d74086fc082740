// The kinds of thing that an op waits for in a modelled machine. Times are plain cycle numbers.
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

/// A link that carries one thing at a time, each for so many cycles.
class Channel {
public:
    /// With 0 `cycles`, nothing ever waits.
    explicit Channel(u32 cycles) : cycles_(cycles) {}

    [[nodiscard]] i64 cycles() const { return cycles_; }

    /// Returns how long a thing that comes `now` waits for its turn.
    i64 take(i64 now) {
        if (cycles_ == 0) return 0;
        const i64 first = now / cycles_;
        i64 turn = first;
        while (!turns_.is_free(turn)) ++turn;
        turns_.take(turn);
        return (turn - first) * cycles_;
    }

private:
    i64 cycles_;
    Ports turns_{1};
};

/// A cache's limit on outstanding misses. Requests come in program order, and so not in that of
/// their times: each register keeps the span for which it was last busy without a break.
class MissRegisters {
public:
    /// With a `count` of 0 there is no limit.
    explicit MissRegisters(u32 count) : spans_(count) {}

    /// The first cycle from `now` on in which more than `reserved` are free.
    [[nodiscard]] i64 free_at(i64 now, u32 reserved = 0) const {
        if (now >= last_end_) return now;
        i64 first_end = last_end_;
        for (const Span& span : spans_) {
            if (span.start <= now && now < span.end) {
                first_end = std::min(first_end, span.end);
            } else if (reserved-- == 0) {
                return now;
            }
        }
        return first_end;
    }

    /// Of a miss that came at `asked`, got its register at `start` and keeps it until `end`.
    void hold(i64 asked, i64 start, i64 end) {
        Span* latest = nullptr;
        for (Span& span : spans_)
            if (span.end <= start && (latest == nullptr || span.end > latest->end)) latest = &span;
        if (latest == nullptr) return;
        *latest = {latest->end >= asked ? latest->start : start, end};
        last_end_ = std::max(last_end_, end);
    }

private:
    struct Span {
        i64 start = -1;
        i64 end = -1;
    };

    std::vector<Span> spans_;
    i64 last_end_ = -1;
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
