#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/kanata/events.h"
#include "readers/kanata/in_flight.h"
#include "readers/kanata/wrong_path.h"
#include "readers/onikiri/op_table.h"
#include "trace/trace_info.h"

namespace cycleprof::onikiri {

struct Detail;

/// Follows the ops of an Onikiri 2 Kanata log through the pipeline, and yields each as it retires.
/// Its errors do not say where in the file they arose: the caller adds that.
class Pipeline {
public:
    explicit Pipeline(RecordSink& sink, bool lacks_producers = false)
        : sink_(sink), table_(sink), lacks_producers_(lacks_producers) {}

    /// Takes `events` in order, up to one that it cannot use. Returns why not, and leaves that
    /// event first in `events`; returns null when all are taken. After an error, too, the event
    /// at fault is first.
    const char* take(std::span<const kanata::Event>& events, std::string_view text);

    /// Fills in all but the skipped lines and the cut.
    void finish(TraceInfo& info) const;
    [[nodiscard]] u64 timed_records() const { return timed_records_; }
    [[nodiscard]] u64 begun() const { return seams_.begun(); }
    /// For a log that has lost its start. Ops before the clock starts would be a warm-up.
    void start_clock() { clock_started_ = true; }

private:
    struct Op {
        u32 id = 0;
        bool in_fetch = false;
        bool stalled = false;
        u8 marks = 0;
        u16 thread = 0;
        u16 plain_stages = 0;  ///< A bit for each stage of which only the time is to be noted.
        u32 fetch_stall = 0;
        u32 replays = 0;
        u32 retry_cycles = 0;
        u32 frozen_cycles = 0;  ///< For which the core stood still during its latest execution.
        u32 flushed_before = 0;
        bool issues_again = false;  ///< Its next execution only collects what the last asked for.
        Cycle stalled_since;
        std::optional<u32> producer;
        std::optional<u32> replayer;
        Cycle fetch;
        std::array<Cycle, static_cast<size_t>(kanata::Stage::commit) + 1> times;
        std::string label;
        std::string detail;

        Cycle& at(kanata::Stage stage) { return times[static_cast<size_t>(stage)]; }
        [[nodiscard]] Cycle at(kanata::Stage stage) const {
            return times[static_cast<size_t>(stage)];
        }
    };

    struct Retired {
        u32 id = 0;
        std::optional<RecordIndex> index;
    };

    struct Producer {
        RecordIndex index;
        Cycle wakes = unknown_cycle;
    };

    struct Thread {
        u32 id = 0;
        u32 flushed = 0;
        kanata::WrongPath wrong_path;
        Cycle last_commit = unknown_cycle;
        // The last retired op, which the next one may continue as a further micro-op.
        Cycle last_fetch = unknown_cycle;
        std::string_view last_pc;  ///< In the table, with the blank after it.
        u8 next_micro_op = 0;
        bool follows_hole = false;
        std::array<Producer, 64> writers;  ///< By register.
        std::array<Producer, 32> stores;
        size_t store_count = 0;
    };

    const char* apply(const kanata::Event*& event, const kanata::Event* end, std::string_view text);
    const char* apply_to_none(const kanata::Event& event, std::string_view text);
    void add_detail(Op& op, std::string_view text);
    void move_to(Cycle cycle);
    bool last_fetch_may_have_missed();
    void pass_hole();
    void begin(u32 id, u32 thread_id);
    void enter(Op& op, kanata::Stage stage);
    void leave_fetch(Op& op);
    void set_stalled(Op& op, bool stalled);
    void blame_replays_on(const Op& load);
    void find_own_replays();
    void end(Op& op);
    void flush(Op& op, std::string_view detail);
    void retire(Op& op, std::string_view detail_text);
    [[nodiscard]] Stages stages_of(const Op& op, const StaticOp& what) const;
    const OpTable::Entry& identify(const Op& op, const Detail& detail);
    [[nodiscard]] u32 infer_waker(const Op& op, const StaticOp& what) const;
    void note_producer(const Stages& stages, const StaticOp& what, Thread& thread) const;
    [[nodiscard]] u32 distance_to(std::optional<u32> id) const;

    RecordSink& sink_;
    OpTable table_;
    bool lacks_producers_;
    kanata::InFlight<Op> ops_;
    kanata::Seams seams_;
    std::array<Retired, 1024> retired_;
    std::vector<Thread> threads_;

    Cycle now_;
    bool clock_started_ = false;
    std::optional<Cycle> first_fetch_;
    std::optional<u32> broken_detail_;
    std::vector<u32> replayed_now_;
    u32 stalled_in_fetch_ = 0;
    u32 stalled_later_ = 0;
    u32 fetch_stall_ = 0;
    u32 last_fetched_ = 0;
    std::array<u64, 64> warm_lines_{};

    RecordIndex next_record_;
    u64 timed_records_ = 0;
    u64 warm_up_instructions_ = 0;
    u64 flushed_ops_ = 0;
    u64 uncommitted_ = 0;
    bool loads_issue_twice_ = false;
    bool has_values_ = false;
    bool lacks_addresses_ = false;
};

}  // namespace cycleprof::onikiri
