#pragma once

#include <array>
#include <vector>

#include "analysis/timing/resources.h"
#include "index/costs.h"
#include "trace/machine.h"

namespace cycleprof {

/// One op, as a timeline is to run it.
struct TimedOp {
    const StaticOp& op;
    Address address;
    u32 latency = 0;
    u32 fetch_stall = 0;
    u32 waits_for = 0;       ///< How many ops back a producer is that the registers do not show.
    bool misses = false;     ///< Its users are woken by its result, and not ahead of it.
    bool redirects = false;  ///< Fetch starts again once it has executed.
};

/// When an op commits on a timeline, and what held it up.
struct Timing {
    i64 commit = 0;
    Cause limit = Cause::other;  ///< What it last waited for before it was ready to be selected.
    u32 unit_wait = 0;
    u32 width_wait = 0;
};

/// The times that one thread's retired ops would have on a core, from its first fetch in cycle 0.
/// It takes them in program order, which gives older ops the priority that a scheduler gives them.
class Timeline {
public:
    explicit Timeline(const Core& core);

    Timing run(const TimedOp& timed);

private:
    struct Unit {
        Ports ports;
        bool pipelined;
        u32 scheduler;
    };
    struct Queue {
        Scheduler size;
        Entries window;
        Ports width;
        Cause limit = Cause::other;  ///< Of its latest op, and so the reason that it fills up.
    };
    struct StoreSlot {
        u64 word = 0;
        i64 ready = 0;
    };

    void fetch(const TimedOp& timed, Timing& timing);
    i64 dispatch(const StaticOp& op, const Queue* queue, Timing& timing);
    [[nodiscard]] i64 operands_ready(const TimedOp& timed) const;
    i64 select(i64 ready, u32 latency, Unit& unit, Timing& timing);
    void publish(const TimedOp& timed, i64 ready);
    i64 commit(i64 earliest, Unit* store_unit);

    Core core_;
    i64 front_depth_;
    std::vector<Unit> units_;
    std::array<u32, op_class_count> unit_of_class_{};
    std::vector<Queue> queues_;
    Entries reorder_buffer_;
    Entries load_queue_;
    Entries store_queue_;

    i64 fetch_ = 0;
    u32 fetched_together_ = 0;
    Address last_pc_;
    i64 fetch_resumes_ = 0;
    Cause last_limit_ = Cause::other;

    std::array<i64, register_count> register_ready_{};
    std::array<StoreSlot, 256> stores_{};
    std::array<i64, 256> recent_ready_{};
    u64 count_ = 0;

    i64 commit_ = 0;
    u32 committed_together_ = 0;
};

}  // namespace cycleprof
