#pragma once

#include <vector>

#include "readers/gem5/clock.h"
#include "readers/gem5/commit.h"
#include "readers/gem5/threads.h"
#include "readers/gem5/wrong_paths.h"

namespace cycleprof::gem5 {

/// Turns commits into records: ticks into cycles, gaps into mispredicts, accesses into misses.
class Recorder {
public:
    Recorder(RecordSink& sink, OpTable& ops, Threads& threads, Caches& caches,
             const Machine& machine)
        : sink_(sink),
          ops_(ops),
          threads_(threads),
          caches_(caches),
          machine_(machine),
          wrong_paths_(sink, caches) {}

    /// Shows it an op's ticks. Those before the first `take` give the clock's period.
    void see_edges(std::span<const Tick> ticks) {
        if (period_ == 0) clock_.add(ticks);
    }
    /// Each CPU numbers its ops from 1, and gem5 starts at tick 0.
    void see_start_of_run() { has_start_of_run_ = true; }
    /// The trace goes on at least until then.
    void see_tick(Tick tick) { last_tick_ = std::max(last_tick_, tick); }

    /// Looks the op's access up, if that can be done before its turn.
    void find_service(Commit& commit);
    void see_squashed(const Staged& record) { wrong_paths_.add(record); }

    /// Takes the commits in their order.
    void take(Commit& commit);

    [[nodiscard]] u64 timed_records() const { return timed_records_; }
    /// Fills in the span, the threads, the counts and what the trace can tell.
    void finish(bool has_exec, TraceInfo& info);

private:
    struct Thread {
        Cycle last_commit = unknown_cycle;
        u64 last_sequence = no_sequence;
        Tick last_fetch = 0;
        OpId last_op = no_id;
        u64 commits_since_cut = 0;
        u64 last_read = 0;
        u64 last_write = 0;
        bool dropped_an_op = false;
        bool has_started = false;
        bool is_between_windows = false;
    };

    void choose_period();
    [[nodiscard]] Cycle cycle_of(Tick tick) const;
    [[nodiscard]] Cycle stage_cycle(Tick tick) const {
        return tick == 0 ? unknown_cycle : cycle_of(tick);
    }
    [[nodiscard]] bool faulted(const Commit& commit) const;
    [[nodiscard]] Tick commit_tick(const Commit& commit) const;
    [[nodiscard]] bool follows_hole(const Commit& commit, const Thread& thread) const;
    [[nodiscard]] bool is_untimed() const;
    Stages stages_of(const Commit& commit, Thread& thread);
    void add_access(Commit& commit, Thread& thread, Record& record, Stages& stages);
    void count_timed(const Commit& commit, Thread& thread, Cycle cycle);
    void list_windows(TraceInfo& info) const;
    void say_what_it_tells(bool has_exec, TraceInfo& info) const;

    RecordSink& sink_;
    OpTable& ops_;
    Threads& threads_;
    Caches& caches_;
    const Machine& machine_;
    WrongPaths wrong_paths_;
    std::vector<Thread> states_;
    /// The last cycle of each window but the last, and the first cycle of the next.
    std::vector<std::pair<Cycle, Cycle>> pauses_;

    ClockFinder clock_;
    std::optional<Tick> first_retire_;
    Tick period_ = 0;
    Tick last_tick_ = 0;
    Cycle first_cycle_ = unknown_cycle;
    Cycle last_commit_ = unknown_cycle;

    u64 timed_records_ = 0;
    u64 warm_up_instructions_ = 0;
    u64 system_calls_ = 0;
    u64 faults_ = 0;
    u64 atomics_ = 0;
    u64 gaps_ = 0;
    u64 off_the_clock_ = 0;
    u64 loads_ = 0;
    u64 unserved_loads_ = 0;
    u64 unretired_ = 0;  ///< Exec has them commit, and O3PipeView has not.
    u64 holes_ = 0;
    i64 longest_wait_ = 0;
    bool has_start_of_run_ = false;
    bool has_dispatch_ = false;
    bool ends_in_system_call_ = false;
    bool has_addresses_ = false;
    bool has_values_ = false;
};

}  // namespace cycleprof::gem5
