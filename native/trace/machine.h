#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/types.h"
#include "trace/record.h"

namespace cycleprof {

struct Prefetcher {
    enum class Kind : u8 { none, stride, stream };

    Kind kind = Kind::none;
    u32 entries = 16;
    u32 degree = 2;    ///< The lines that it asks for at a time.
    u32 distance = 8;  ///< How many strides or lines ahead the first of them is.
    /// The misses that confirm a stream, or the confidence, of 7, that a stride needs.
    u32 threshold = 2;
    u32 window = 16;  ///< How many lines apart the misses of a new stream may be.
    u32 first_confidence = 0;
    u32 penalty = 1;        ///< The confidence that another stride takes away.
    u32 page_size = 0;      ///< It never leaves the page of the access; 0 if it may.
    bool sees_hits = true;  ///< If not, only misses and the first use of a line that it fetched.

    friend bool operator==(const Prefetcher&, const Prefetcher&) = default;
};

/// Every level has lines of the first data cache's size. Times are in the core's cycles.
struct Cache {
    u32 line_size = 0;
    u32 sets = 0;
    u32 ways = 0;
    bool perfect = false;
    u32 latency = 0;             ///< Of a hit, or of finding that it is none.
    u32 link_latency = 0;        ///< To the next level and back.
    u32 cycles_per_line = 0;     ///< For which a line occupies that link; 0 for no limit.
    u32 response_latency = 0;    ///< From a line's arrival to the answer.
    u32 outstanding_misses = 0;  ///< These two are 0 for no limit.
    u32 misses_per_set = 0;
    /// If not 0, a cache at that limit turns away even hits, which try again this much later.
    u32 retry_latency = 0;
    bool writes_through = false;
    bool inclusive = false;  ///< A line that leaves it leaves the caches above it too.
    bool shared = false;     ///< By all cores.
    /// It goes by physical addresses, so that pages fall into its sets as if at random.
    bool scatters_pages = false;
    Prefetcher prefetcher;

    [[nodiscard]] u64 size() const { return u64{line_size} * sets * ways; }
};

/// Banks that each keep one row open. Consecutive rows are in consecutive banks.
struct Dram {
    u32 banks = 16;
    u32 row_size = 8192;
    u32 row_hit_latency = 0;
    u32 activate_latency = 0;   ///< More, if the row is not open.
    u32 precharge_latency = 0;  ///< More again, if another is.
    u32 cycles_per_line = 0;    ///< Of one bank.
    u32 accesses_per_row = 0;   ///< After which it closes; 0 for no limit.
};

struct MainMemory {
    u32 latency = 0;          ///< Of every access, if there is no `dram`.
    u32 cycles_per_line = 0;  ///< 0 for no limit on its bandwidth.
    std::optional<Dram> dram;
};

struct Tlb {
    u32 entries = 64;
    u32 ways = 4;
    u32 page_size = 4096;
    u32 miss_latency = 0;
};

struct Predictor {
    enum class Kind : u8 { perfect, gshare, tournament, tage };

    Kind kind = Kind::gshare;
    u32 index_bits = 13;    ///< Of each table that the global history chooses from.
    u32 history_bits = 13;  ///< The longest that is used.
    u32 local_bits = 11;    ///< Of a tournament's local histories, and of the table of them.
    u32 btb_entries = 4096;
    u32 btb_ways = 4;
    u32 return_stack = 16;
    u32 indirect_entries = 0;  ///< Targets by history; with none, the last target is predicted.
    /// A branch goes by the address of the first instruction that is fetched with it.
    bool by_fetch_group = false;

    friend bool operator==(const Predictor&, const Predictor&) = default;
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
enum class WindowRelease : u8 { on_select, on_complete, on_retire, loads_on_complete };

/// Which younger ops a load makes replay when it turns out to miss.
enum class ReplayScope : u8 { none, dependants, unfinished };

/// When a committed store gives up its place in the store queue.
enum class StoreRelease : u8 {
    on_retire,
    on_write,       ///< Once its line is there, and all older stores have left.
    one_at_a_time,  ///< Likewise, and it asks for its line only once they have.
};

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
    bool in_order = false;       ///< No op is selected before an older one of its scheduler.
    u32 branches_per_fetch = 0;  ///< 0 for no limit.
    /// How many groups the predictor runs ahead of fetch, asking for their lines as it goes.
    u32 fetch_queue = 0;
    u32 fetch_overlap = 0;  ///< The cycles of the instruction cache's time that fetch hides.
    /// From the fetch of a direct jump that was not foreseen to that of its target. If 0, the jump
    /// must execute first.
    u32 decode_redirect_latency = 0;
    u32 squash_width = 0;  ///< The wrong-path ops that it throws away in a cycle; 0 for no limit.
    StoreRelease store_release = StoreRelease::on_retire;
    /// An instruction's micro-ops go through it in pairs, and so does a branch with its comparison.
    bool fuses = false;
    /// An integer that is loaded while its store is still queued takes no time to load.
    bool renames_memory = false;
    /// It wakes a load's users only once the load has hit, or for the second cache's time.
    bool expects_misses = false;
    /// A load that misses is issued again for its data, and counts as a miss by its first try.
    bool reissues_loads = false;
    /// By `OpClass`. A load's is what it takes beyond its cache.
    std::array<u32, op_class_count> latencies{};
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
    std::optional<Cache> l1d;
    std::optional<Cache> l1i;
    std::optional<Cache> l2;
    std::optional<Cache> l3;
    std::optional<MainMemory> memory;
    u32 transfer_latency = 0;  ///< Of a line that another core's cache must give up.
    std::optional<Tlb> dtlb;
    std::optional<Tlb> itlb;
    std::optional<Tlb> l2tlb;  ///< Behind both.
    std::optional<Predictor> predictor;
    u32 float_load_extra = 0;  ///< Cycles that a floating-point load takes beyond its access.
    std::optional<Core> core;
    /// The simulator's own totals, under our names for them.
    std::map<std::string, u64> counters;
    std::string counters_source;  ///< Their file, if it is not `source`.
                                  /// Sentences on what was inferred for want of a description.
    std::vector<std::string> assumptions;
    /// Phrases for what the description has and the model does not: "the L2's FIFORP replacement".
    std::vector<std::string> unmodelled;

    /// Those of them that change what the trace means, and are not at their defaults.
    std::vector<std::string> unusual;

    void leave_out(const std::string& setting) {
        unmodelled.push_back(setting);
        unusual.push_back(setting);
    }

    /// A load's latency in the memory system alone.
    [[nodiscard]] u32 access_latency(OpClass op_class, u32 latency) const {
        const u32 extra = op_class == OpClass::float_load ? float_load_extra : 0;
        return latency > extra ? latency - extra : 0;
    }
    [[nodiscard]] u32 hit_latency() const { return levels.empty() ? 0 : levels.front().latency; }
    /// Of main memory alone, at its quickest; or else of the last level that is known.
    [[nodiscard]] u32 memory_latency() const {
        if (memory) return memory->dram ? memory->dram->row_hit_latency : memory->latency;
        return levels.empty() ? 0 : levels.back().latency;
    }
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
    /// Whether enough is known of it to time an execution that has no times.
    [[nodiscard]] bool is_whole() const { return core && l1d && l1i && memory && predictor; }
    /// Whether every size is one that the models can work with.
    [[nodiscard]] bool is_plausible() const;
};

/// Among `Machine::unmodelled`.
inline constexpr const char* shared_core = "how threads share a core's pipeline";

/// All that a simulator says of its machine and its run, of which a `Machine` is what we use.
struct MachineFiles {
    std::string description;  ///< In UTF-8, and in the simulator's own form.
    std::string statistics;   ///< Likewise, if they are not in the description.
};

}  // namespace cycleprof
