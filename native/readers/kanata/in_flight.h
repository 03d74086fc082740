#pragma once

#include <algorithm>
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

/// The ops between their `I` and `R` lines, by id. `Op` has `id` and `live`.
/// Ids mostly count up, so a ring holds them; an op that outlives its turn there moves to a map.
template <typename Op>
class InFlight {
public:
    /// The slot for a new op, still holding an older one's data.
    Op& begin(u32 id) {
        if (find(id) != nullptr) reject_line("op {} begins again while it is in flight", id);
        Op& slot = ring_[id % ring_size];
        if (slot.live && slot.id != id) {
            if (lingering_.size() >= max_in_flight)
                reject_line("more than {} ops are in flight at once", max_in_flight);
            lingering_.insert_or_assign(slot.id, slot);
        }
        slot.id = id;
        slot.live = true;
        return slot;
    }

    Op* find(u32 id) {
        Op& slot = ring_[id % ring_size];
        if (slot.id == id && slot.live) [[likely]]
            return &slot;
        const auto found = lingering_.find(id);
        return found == lingering_.end() ? nullptr : &found.value();
    }

    /// An op that has ended, if its slot has not been used again.
    [[nodiscard]] const Op* find_ended(u32 id) const {
        const Op& slot = ring_[id % ring_size];
        return slot.id == id && !slot.live ? &slot : nullptr;
    }

    void end(Op& op) {
        op.live = false;
        if (&op != &ring_[op.id % ring_size]) lingering_.erase(u64{op.id});
    }

    template <typename Visit>
    void for_each_live(Visit visit) const {
        for (const Op& op : ring_)
            if (op.live) visit(op);
        for (const auto& [id, op] : lingering_) visit(op);
    }

private:
    static constexpr size_t ring_size = 1024;

    std::vector<Op> ring_ = std::vector<Op>(ring_size);
    IntegerMap<Op> lingering_;
};

}  // namespace cycleprof::kanata
