#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"
#include "trace/record.h"

namespace cycleprof {

struct CacheGeometry {
    u32 line_size = 0;
    u32 sets = 0;
    u32 ways = 0;
    bool perfect = false;

    [[nodiscard]] u64 size() const { return u64{line_size} * sets * ways; }
};

/// A level of the data side, from the first cache to main memory.
struct MemoryLevel {
    std::string name;
    u32 latency = 0;  ///< Of a load that this level serves, the levels above included.
};

struct ExecutionUnit {
    std::vector<OpClass> classes;
    u32 ports = 1;
    bool pipelined = true;
    u32 scheduler = 0;
};

struct Scheduler {
    u32 window = 0;
    u32 issue_width = 0;
    u32 issue_latency = 0;   ///< From selection to execution.
    u32 commit_latency = 0;  ///< From the result to the earliest commit.
};

/// When an op gives up its place in a scheduler.
enum class WindowRelease : u8 { on_select, on_complete, on_retire };

/// Which younger ops a load makes replay when it turns out to miss.
enum class ReplayScope : u8 { none, dependants, unfinished };

/// An out-of-order core, as far as re-timing needs it.
struct Core {
    u32 fetch_width = 0;
    u32 fetch_line_size = 0;  ///< 0 if neither a line's end nor a taken branch ends a fetch.
    u32 fetch_latency = 0;
    u32 rename_latency = 0;
    u32 dispatch_latency = 0;
    u32 redirect_latency = 0;  ///< From a mispredicted branch's result to the next fetch.
    u32 reorder_buffer = 0;
    u32 load_queue = 0;
    u32 store_queue = 0;
    /// Physical registers beyond the architectural ones: integer, then floating-point.
    std::array<u32, 2> spare_registers{};
    u32 commit_width = 0;
    u32 retire_latency = 0;  ///< From commit to leaving the reorder buffer.
    bool stores_commit_through_port = false;
    WindowRelease window_release = WindowRelease::on_select;
    ReplayScope replay_scope = ReplayScope::none;
    std::vector<Scheduler> schedulers;
    std::vector<ExecutionUnit> units;
};

/// One of the processors that a description names.
struct Processor {
    enum class Model : u8 { untimed, blocking, in_order, out_of_order };

    std::string name;
    Model model = Model::out_of_order;
    u32 core = 0;  ///< Shared by processors that take over from each other.
    u64 ticks_per_cycle = 0;
    std::vector<u32> address_spaces;  ///< Of its hardware threads.
};

/// The simulated machine. Whatever is absent is unknown.
struct Machine {
    std::string source;  ///< The file that described it; empty if none did.
    std::string isa;     ///< Or the names of several, with blanks between, if it may be any.
    u64 clock_hz = 0;    ///< 0 if unknown.
    std::vector<Processor> processors;
    std::vector<MemoryLevel> levels;
    std::optional<CacheGeometry> l1d;
    u32 float_load_extra = 0;  ///< Cycles that a floating-point load takes beyond its access.
    std::optional<Core> core;
    /// The simulator's own totals, under our names for them.
    std::map<std::string, u64> counters;
    /// Sentences on what was inferred for want of a description.
    std::vector<std::string> assumptions;

    /// A load's latency in the memory system alone.
    [[nodiscard]] u32 access_latency(OpClass op_class, u32 latency) const {
        const u32 extra = op_class == OpClass::float_load ? float_load_extra : 0;
        return latency > extra ? latency - extra : 0;
    }
    [[nodiscard]] u32 hit_latency() const { return levels.empty() ? 0 : levels.front().latency; }
    /// The level that serves an access in exactly this time, or words for none doing so.
    [[nodiscard]] std::string served_by(u32 access_latency) const;
    /// By the trace's own mark, or else by the load's latency; empty if it has neither.
    [[nodiscard]] std::string served_by(const StaticOp& op, const Timing& timing) const;
    /// Likewise. Only a load counts.
    [[nodiscard]] bool missed(const StaticOp& op, const Timing& timing) const {
        if (timing.supplier != Supplier::unstated)
            return op.access == Access::load && timing.supplier > Supplier::l1;
        return timing.is(Timing::has_latency) &&
               access_latency(op.op_class, timing.latency) > hit_latency();
    }
    /// Whether every size is one that the models can work with.
    [[nodiscard]] bool is_plausible() const;
};

/// All that a simulator says of its machine and its run, of which a `Machine` is what we use.
struct MachineFiles {
    std::string description;  ///< In UTF-8, and in the simulator's own form.
    std::string statistics;   ///< Likewise, if they are not in the description.
};

/// Applies `l1d.size=16KiB`, `l1d.ways=2`, `l1d.line=64` or `l1d.latency=4`.
void apply_settings(Machine& machine, const std::vector<std::string>& settings);

}  // namespace cycleprof
