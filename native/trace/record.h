#pragma once

#include <array>

#include "base/types.h"
#include "trace/static_op.h"

namespace cycleprof {

/// Where a trace says that an access found its data. Stored in the index: add at the end only.
enum class Supplier : u8 {
    unstated,
    store_queue,
    l1,
    beyond_l1,
    in_flight,  ///< It waited for a line that was on its way.
    l2,
    l3,
    memory,
    other_cache,
};

/// One retired micro-op, as far as most questions need it. `Stages` and `Values` hold the rest.
struct Record {
    enum Flag : u8 {
        warm_up = 1,  ///< Run without timing: it changes state and costs nothing.
        mispredicted = 2,
        has_address = 4,
        has_latency = 8,
        found_late = 16,  ///< A load that some try found missing after its users were woken.
        order_violation = 32,
        annulled = 64,    ///< Its condition was false, so it changed nothing.
        after_gap = 128,  ///< A trap, or a hole in the trace, may come just before it.
    };

    Cycle commit;
    Address address;
    OpId op = 0;
    u32 latency = 0;  ///< Of a load's last try, from the start of its execution to its result.
    u8 flags = 0;
    Supplier supplier = Supplier::unstated;

    [[nodiscard]] bool is(Flag flag) const { return (flags & flag) != 0; }
    friend bool operator==(const Record&, const Record&) = default;
};

/// An op's way through the pipeline. For an op that was replayed, the times of its last try.
struct Stages {
    Cycle fetch = unknown_cycle;
    Cycle rename = unknown_cycle;
    Cycle dispatch = unknown_cycle;
    Cycle select = unknown_cycle;
    Cycle execute = unknown_cycle;
    Cycle complete = unknown_cycle;
    Cycle retire = unknown_cycle;
    u32 fetch_stall = 0;  ///< Cycles that the instruction cache held fetch up just before it.
    u32 woken_by = 0;     ///< How many records back its last producer is; 0 if it had none.
    u32 replayed_by = 0;  ///< Likewise, the load whose miss last made it replay.
    u32 replays = 0;
    u32 retry_cycles = 0;  ///< Of a load, from the execution of its first try to that of its last.
    u32 flushed_before = 0;  ///< Wrong-path ops between its thread's previous record and it.

    friend bool operator==(const Stages&, const Stages&) = default;
};

/// The contents of the registers that the `StaticOp` names. An unknown value is stored as 0.
struct Values {
    std::array<u64, max_results> results{};
    std::array<u64, max_sources> sources{};
    u8 known = 0;

    static constexpr u8 result_bit(size_t slot) { return static_cast<u8>(1U << slot); }
    static constexpr u8 source_bit(size_t slot) { return result_bit(max_results + slot); }
    [[nodiscard]] bool has_result(size_t slot) const { return (known & result_bit(slot)) != 0; }
    [[nodiscard]] bool has_source(size_t slot) const { return (known & source_bit(slot)) != 0; }
    friend bool operator==(const Values&, const Values&) = default;
};

/// Takes what a reader finds. Each thread's records come in the order of their commits.
class RecordSink {
public:
    virtual ~RecordSink() = default;

    /// Ops are numbered from 0 in the order of these calls.
    virtual void define(const StaticOp& op) = 0;
    /// Gives a size to an access that had none, or a smaller one.
    virtual void widen_access(OpId /*op*/, u8 /*size*/) {}
    virtual void append(const Record& record, const Stages& stages, const Values& values) = 0;
    /// Does work that `append` has put off. Any thread may call it, at any time.
    virtual void catch_up() {}
};

}  // namespace cycleprof
