#pragma once

#include <optional>
#include <vector>

#include "isa/x86_decoder.h"
#include "stream/effects.h"

namespace cycleprof {

struct Allocator;

struct FollowedCall {
    OpId op;
    Address cfa;
    u64 frame_pointer;        ///< The caller's.
    bool is_handler = false;  ///< Of a signal.
};

struct OpenAllocation {
    const Allocator* allocator = nullptr;
    size_t depth = 0;
    std::optional<u64> size;
    Address stores_into;  ///< 0 if it returns the block.
    u64 stored = 0;
    bool is_seen = false;  ///< All of the call so far has records.
};

/// All that is followed of a thread, whether its records are kept or not.
struct ThreadState {
    static constexpr size_t no_depth = ~size_t{0};

    RegisterFile registers{};
    u16 position = 0;  ///< Among the trace's threads.
    Address pc;        ///< As the system last told it.

    /// What its last op does to its calls, which shows only when it runs on.
    Flow flow = Flow::next;
    OpId last_op = no_id;
    bool enters_handler = false;
    bool leaves_handler = false;
    Address repeats_at;  ///< The instruction that it is in the midst of, or 0.
    std::vector<FollowedCall> calls;
    size_t timed_depth = no_depth;    ///< Of its outermost call of the timed function.
    size_t chooser_depth = no_depth;  ///< See `EntryPoint::chooses_timed`.
    OpenAllocation allocation;
    std::vector<OpId> chain;  ///< Of the calls that led to that, the innermost first.

    // What its records have shown of it.
    bool has_records = false;
    bool is_behind = false;  ///< It has run on since the last.
    bool was_glimpsed = false;
    bool follows_trap = false;
    size_t shown_calls = 0;
    std::vector<Register> changed;  ///< By the system, since the last.
    std::optional<u16> parent;      ///< That it has yet to wait for.
    i64 glimpse_left = 0;           ///< The instructions for which it has records though unseen.

    [[nodiscard]] Address stack_pointer() const { return {registers[x86::rsp]}; }
};

}  // namespace cycleprof
