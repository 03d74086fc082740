#pragma once

#include <deque>
#include <future>

#include <thread>
#include "model/simulator.h"

namespace cycleprof {

/// Takes records that have no times, and passes them on with those of a model. The model runs on a
/// thread of its own.
class ModelledTiming final : public RecordSink {
public:
    /// Needs `machine.is_whole()`.
    ModelledTiming(const Machine& machine, RecordSink& sink, const Traits& traits);

    /// Call it before the thread's first record or interlude.
    void add_thread(const ThreadInfo& thread) { filling_.new_threads.push_back(thread); }
    void define(const StaticOp& op) override;
    void set_counts(std::span<const u64> by_op) override { sink_.set_counts(by_op); }
    void add_flushed(const FlushedOp& /*op*/) override {}
    /// A timed record needs a `StartWindow` somewhere before it.
    void add_interlude(Interlude&& interlude) override;
    void append(const Record& record, const Stages& stages, const Values& values) override;

    /// Passes on the rest, and says in `trace`, which has its threads, what it tells and when. It
    /// gets no windows if nothing was timed. `weights` are by sample.
    void finish(std::span<const u32> weights, TraceInfo& trace);

private:
    struct Batch {
        std::vector<ThreadInfo> new_threads;
        std::vector<Record> records;
        std::vector<const StaticOp*> ops;
        std::vector<Values> values;
        std::vector<Interlude> interludes;
        std::vector<Stages> stages;
    };

    struct Producer {
        u64 record = 0;
        i64 complete = -1;
    };

    struct Thread {
        std::array<Producer, register_count> producers;
        u64 last_branch = 0;
        Cycle first_cycle = unknown_cycle;
        i64 idle_cycles = 0;
        bool was_timed = false;
    };

    void hand_over();
    void pass_on(Batch& batch);
    void note_window_start(std::span<const Interlude> interludes);
    void time(Batch& batch, Batch& previous);
    void open_window(u32 sample);
    void set_times(Batch& batch, size_t at);
    [[nodiscard]] Supplier supplier_of(const SimulatedOp& result, const OpTimes& times) const;

    Machine machine_;
    RecordSink& sink_;
    std::deque<StaticOp> ops_;
    std::vector<const StaticOp*> op_places_;
    Batch filling_, timing_, timed_, passing_;

    // The model's thread has these while it runs.
    Simulator simulator_;
    std::vector<SimulatedOp> results_;
    std::vector<OpTimes> times_;
    std::deque<Thread> threads_;
    u64 count_ = 0;
    i64 last_commit_ = -1;
    i64 lead_ = 0;  ///< Of the model's time over the trace's.
    Cycle floor_;   ///< Of the commits of the window that is open.
    std::optional<u32> next_window_;
    std::vector<Window> windows_;
    std::vector<u32> samples_;  ///< By window.

    std::future<void> outcome_;
    std::jthread worker_;
};

}  // namespace cycleprof
