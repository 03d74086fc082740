#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "readers/bad_line.h"
#include "trace/trace_info.h"

namespace cycleprof::kanata {

inline constexpr size_t max_in_flight = 100'000;

/// Refuses a cycle that cannot follow `now`, which is empty before the clock starts.
inline void check_cycle(std::optional<Cycle> now, Cycle next) {
    constexpr i64 last_possible_cycle = i64{1} << 44;
    if (next.value > last_possible_cycle || next.value < -last_possible_cycle)
        reject_line("cycle {} is beyond any run", next.value);
    if (now && next < *now) {
        reject_line("the clock goes back from cycle {} to {}. Are two traces joined in one file?",
                    now->value, next.value);
    }
}

/// Of the thread with this `id`, which is added if it is new.
template <typename Thread>
u16 thread_position(std::vector<Thread>& threads, u32 id) {
    auto thread = std::ranges::find(threads, id, &Thread::id);
    if (thread == threads.end()) {
        if (threads.size() == max_threads)
            reject_line("there are more than {} threads", max_threads);
        thread = threads.emplace(thread);
        thread->id = id;
    }
    return static_cast<u16>(thread - threads.begin());
}

/// Notices by the ids of a log's ops where it starts late, and where it has holes.
class Seams {
public:
    /// Returns whether a hole comes just before that op.
    bool begin(u32 id) {
        constexpr u64 enough_to_tell = 64;
        if (count_++ == 0) first_ = next_ = id;
        const bool is_hole =
            counts_up_ && count_ > enough_to_tell && static_cast<i32>(id - next_) > 0;
        counts_up_ &= id == next_ || is_hole;
        holes_ += is_hole ? 1 : 0;
        next_ = id + 1;
        return is_hole;
    }

    /// Whether that op began before the log did.
    [[nodiscard]] bool is_older(u32 id) const {
        return count_ == 0 || (count_ < max_in_flight && id < first_);
    }
    [[nodiscard]] u64 begun() const { return count_; }

    void describe(TraceInfo& info) const {
        info.holes = holes_;
        info.starts_late |= first_ > 1;
    }

private:
    u64 count_ = 0;
    u64 holes_ = 0;
    u32 first_ = 0;
    u32 next_ = 0;
    bool counts_up_ = true;
};

/// The ops between their `I` and `R` lines, by id. `Op` has `id`. Ids mostly count up, so a ring
/// finds them; an op that outlives its turn there moves to a map. A new op takes the place of the
/// last that ended, which keeps them all in the cache.
template <typename Op>
class InFlight {
public:
    /// The place for a new op, still holding an older one's data.
    Op& begin(u32 id) {
        Entry& entry = ring_[id % ring_size];
        if (entry.op != nullptr || !lingering_.empty()) [[unlikely]]
            make_room(id);
        if (free_.empty()) free_.push_back(&ops_.emplace_back());
        entry = {free_.back(), id};
        free_.pop_back();
        entry.op->id = id;
        return *entry.op;
    }

    Op* find(u32 id) {
        const Entry& entry = ring_[id % ring_size];
        if (entry.id == id && entry.op != nullptr) [[likely]]
            return entry.op;
        return find_lingering(id);
    }

    /// The op stays readable until the next `begin`.
    void end(Op& op) {
        free_.push_back(&op);
        if (Entry& entry = ring_[op.id % ring_size]; entry.op == &op) {
            entry.op = nullptr;
        } else {
            lingering_.erase(u64{op.id});
        }
    }

    void end_all() {
        for (Entry& entry : ring_)
            if (entry.op != nullptr) free_.push_back(std::exchange(entry.op, nullptr));
        for (const auto& [id, op] : std::exchange(lingering_, {})) free_.push_back(op);
    }

    template <typename Visit>
    void for_each_live(Visit visit) const {
        for (const Entry& entry : ring_)
            if (entry.op != nullptr) visit(*entry.op);
        for (const auto& [id, op] : lingering_) visit(*op);
    }

private:
    static constexpr size_t ring_size = 1024;

    struct Entry {
        Op* op = nullptr;
        u32 id = 0;
    };

    [[gnu::noinline]] Op* find_lingering(u32 id) {
        const auto found = lingering_.find(id);
        return found == lingering_.end() ? nullptr : found->second;
    }

    [[gnu::noinline]] void make_room(u32 id) {
        if (find(id) != nullptr) reject_line("op {} begins again while it is in flight", id);
        const Entry& entry = ring_[id % ring_size];
        if (entry.op == nullptr) return;
        if (lingering_.size() >= max_in_flight)
            reject_line("more than {} ops are in flight at once", max_in_flight);
        lingering_.emplace(entry.id, entry.op);
    }

    std::array<Entry, ring_size> ring_;
    IntegerMap<Op*> lingering_;
    std::deque<Op> ops_;
    std::vector<Op*> free_;
};

}  // namespace cycleprof::kanata
