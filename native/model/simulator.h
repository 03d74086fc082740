// Times an execution on a whole machine: a `Timeline` for each thread, over one `MemorySystem`.
//
// It needs only what ran: ops, addresses and threads. Where a trace also says which branches were
// mispredicted and what was fetched behind them, it can take those, and then needs no predictor.
// Either way it sends each wrong path to the caches, as far as it gets before its branch executes.
// That matters: a wrong path often fetches the very code and data that the right one needs next.
#pragma once

#include <span>

#include "model/branch_predictor.h"
#include "model/timeline.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// What tells the addresses of one address space from another's.
inline u64 space_bits(u32 address_space) { return u64{address_space} << 52; }

/// Consecutive records. All but `flushed` and `interludes` run in parallel.
struct OpBatch {
    enum Favour : u8 { hits = 1, is_predicted = 2 };

    std::span<const Record> records;
    std::span<const StaticOp* const> ops;
    std::span<const PlacedFlush> flushed;
    std::span<const u8> favours;  ///< May be empty.
    std::span<const Interlude> interludes;
};

struct SimulatedOp {
    u32 gap = 0;      ///< The cycles since its thread's last commit, less any for which it slept.
    u32 advance = 0;  ///< Those since the last commit of any thread.
    Misses misses;
    bool was_late = false;
    bool follows_mispredict = false;
    Cause limit = Cause::other;  ///< These three are as in `OpTiming`.
    u16 unit_wait = 0;
    u16 width_wait = 0;
};

/// What more there is to tell of an op, where the model's times are the only ones.
struct OpTimes {
    OpTiming timing;
    i64 fetch = 0;
    u32 fetch_stall = 0;
    u32 idle_cycles = 0;  ///< For which its thread waited for others just before it.
    bool is_from_other_core = false;
};

class Simulator {
public:
    enum class Mispredicts : u8 { traced, own };

    /// Needs `machine.is_whole()`. A perfect predictor has no mispredicts of either kind.
    Simulator(const Machine& machine, const TraceInfo& trace, Mispredicts source);

    /// For a thread that the trace did not have yet.
    void add_thread(const ThreadInfo& info);
    /// Batches must come in order.
    void run(const OpBatch& batch, std::vector<SimulatedOp>& results,
             std::vector<OpTimes>* times = nullptr);

private:
    /// The last branch, until the next instruction shows where it went.
    struct Branch {
        const StaticOp* op = nullptr;
        Address group;
        i64 fetched = 0;
        i64 complete = 0;
        bool was_mispredicted = false;  ///< In the trace.
        bool is_spared = false;
    };
    /// Fetch, on its way down a wrong path.
    struct WrongPath {
        i64 now;
        i64 end;
        u64 line;
        u32 ops = 0;
    };
    struct Thread {
        Timeline timeline;
        CoreMemory& memory;
        u64 address_space;
        std::optional<BranchPredictor> predictor;
        Branch branch;
        /// By PC. Loads and stores that once ran in the wrong order wait for each other since.
        std::vector<u32> store_sets = std::vector<u32>(4096, no_id);
        u32 store_set_count = 0;
        /// Those of the batch, where there are several threads, and how many of them have run.
        std::vector<const StaticOp*> own_ops;
        size_t taken = 0;
        i64 commit = 0;
        u64 last_record = 0;
        bool has_partners = false;  ///< Other threads have its memory, and it may wait for them.
        bool may_sleep = false;
        i64 idle_cycles = 0;

        u32& store_set_of(const StaticOp& op) {
            return store_sets[op.pc.value / 2 % store_sets.size()];
        }
    };

    bool settle_branch(Thread& thread, const OpBatch& batch, size_t at);
    bool fetch_wrongly(Thread& thread, WrongPath& path, Address pc) const;
    void follow_traced(Thread& thread, WrongPath& path, std::span<const PlacedFlush> flushed) const;
    void follow_predicted(Thread& thread, WrongPath& path, Address pc, const OpBatch& batch,
                          size_t next) const;
    void load_ahead(Thread& thread, WrongPath path, const OpBatch& batch, size_t next,
                    size_t joined) const;
    [[nodiscard]] i64 fetch_to_execute() const;
    OpTiming time_op(Thread& thread, const OpBatch& batch, size_t at);
    void deal_out(const OpBatch& batch);
    void wake(Thread& thread);
    static void wait_until(Thread& thread, i64 cycle);
    void take(const Interlude& interlude);
    bool settle_last_branch(Thread& thread, const OpBatch& batch, size_t at);
    static void join_store_set(Thread& thread, const StaticOp& load, const StaticOp& store);

    Machine machine_;
    Core core_;
    bool is_perfect_;
    bool has_own_predictor_;
    bool is_told_of_waits_;
    bool atomics_bypass_caches_;
    bool hides_missed_fetches_;
    MemorySystem memory_;
    std::vector<std::unique_ptr<Thread>> threads_;
    i64 last_commit_ = 0;
    u64 record_count_ = 0;
};

/// The trace's, if it has measured them. Those of a model are had again by running it.
inline Simulator::Mispredicts mispredicts_from(const Abilities& tells, const Traits& traits) {
    return tells.mispredicts && !traits.is_modelled ? Simulator::Mispredicts::traced
                                                    : Simulator::Mispredicts::own;
}

}  // namespace cycleprof
