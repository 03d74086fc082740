#pragma once

#include <array>
#include <optional>

#include "base/types.h"
#include "trace/interlude.h"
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

/// What one retired micro-op did, on whatever machine. `Values` hold the rest of that.
struct Execution {
    enum Flag : u8 {
        after_interlude = 1,
        /// It is from a stretch that was not kept, and is there only to show a call or an
        /// allocation. Neither a model nor a replay takes it.
        glimpsed = 2,
        has_address = 4,
        annulled = 64,    ///< Its condition was false, so it changed nothing.
        after_gap = 128,  ///< A trap, or a hole in the trace, may come just before it.
    };

    Address address;
    OpId op = 0;
    u16 thread = 0;  ///< A position among the trace's.
    u8 flags = 0;

    [[nodiscard]] bool is(Flag flag) const { return (flags & flag) != 0; }
    void set(Flag flag) { flags |= flag; }
    friend bool operator==(const Execution&, const Execution&) = default;
};

/// How it went on one machine. `Stages` and `FlushedOp`s hold the rest of that.
struct Timing {
    enum Mark : u8 {
        warm_up = 1,  ///< Run outside the timed windows: it changes state and costs nothing.
        mispredicted = 2,
        has_latency = 8,
        found_late = 16,  ///< A load that some try found missing after its users were woken.
        order_violation = 32,
        was_idle = 64,  ///< Its thread had nothing to be charged for until it was fetched.
    };

    Cycle commit;
    u32 latency = 0;  ///< Of a load's last try, from the start of its execution to its result.
    u8 marks = 0;
    Supplier supplier = Supplier::unstated;

    [[nodiscard]] bool is(Mark mark) const { return (marks & mark) != 0; }
    void set(Mark mark) { marks |= mark; }
    friend bool operator==(const Timing&, const Timing&) = default;
};

/// Code that does not depend on the machine takes just the `Execution`.
struct Record : Execution, Timing {
    using Execution::is;
    using Execution::set;
    using Timing::is;
    using Timing::set;
    friend bool operator==(const Record&, const Record&) = default;
};

/// An op that was fetched and then thrown away.
struct FlushedOp {
    Address pc;
    std::optional<Address> address;  ///< Of its access, if it got that far.

    friend bool operator==(const FlushedOp&, const FlushedOp&) = default;
};

/// A flushed op among some consecutive records.
struct PlacedFlush {
    u32 before;  ///< The position of the record that its thread retires next.
    FlushedOp op;

    friend bool operator==(const PlacedFlush&, const PlacedFlush&) = default;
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
    std::array<u64, max_lanes> results{};  ///< Lanes are known if the first is.
    std::array<u64, max_sources> sources{};
    u8 known = 0;

    static constexpr u8 result_bit(size_t slot) { return static_cast<u8>(1U << slot); }
    static constexpr u8 source_bit(size_t slot) { return result_bit(max_results + slot); }
    [[nodiscard]] bool has_result(size_t slot) const { return (known & result_bit(slot)) != 0; }
    [[nodiscard]] bool has_source(size_t slot) const { return (known & source_bit(slot)) != 0; }
    friend bool operator==(const Values&, const Values&) = default;
};

/// The `Values::known` of a recorded op: all but the flags and what else is only a name.
inline u8 recorded_values(const StaticOp& op) {
    const auto has_value = [](Register name) {
        return name != flags_register && name != constant_register && name != x87_register;
    };
    u8 known = 0;
    for (size_t slot = 0; slot < op.result_count; ++slot)
        known |= has_value(op.results[slot]) ? Values::result_bit(slot) : 0;
    for (size_t slot = 0; slot < op.source_count; ++slot)
        known |= has_value(op.sources[slot]) ? Values::source_bit(slot) : 0;
    return known;
}

inline constexpr u64 unknown_count = ~u64{0};

/// Takes what a reader finds. Each thread's records come in the order of their commits.
class RecordSink {
public:
    virtual ~RecordSink() = default;

    /// Ops are numbered from 0 in the order of these calls.
    virtual void define(const StaticOp& op) = 0;
    /// Gives a size to an access that had none, or a smaller one.
    virtual void widen_access(OpId /*op*/, u8 /*size*/) {}
    /// Adds the next op of the wrong path that the next record's thread took just before it.
    virtual void add_flushed(const FlushedOp& op) = 0;
    /// The next record must be marked as `after_interlude`.
    virtual void add_interlude(Interlude&& /*interlude*/) {}
    virtual void append(const Record& record, const Stages& stages, const Values& values) = 0;
    /// For a run that is sampled: how often each op really ran, or `unknown_count`.
    virtual void set_counts(std::span<const u64> /*by_op*/) {}
    /// Does work that `append` has put off. Any thread may call it, at any time.
    virtual void catch_up() {}
};

}  // namespace cycleprof
