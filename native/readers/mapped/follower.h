#pragma once

#include <string>
#include <vector>

#include "readers/kanata/in_flight.h"
#include "readers/kanata/wrong_path.h"
#include "readers/mapped/mapping.h"
#include "trace/record.h"
#include "trace/trace_info.h"

namespace cycleprof::mapped {

/// Follows the ops of any Kanata log, and yields each a while after it retires, since its label may
/// come later still.
class Follower {
public:
    Follower(const Mapping& mapping, RecordSink& sink) : mapping_(mapping), sink_(sink) {}

    /// As `onikiri::Pipeline::take`.
    const char* take(std::span<const kanata::Event>& events, std::string_view text);
    /// Fills in all but the skipped lines and the cut.
    void finish(TraceInfo& info);
    [[nodiscard]] u64 timed_records() const { return retired_count_; }
    [[nodiscard]] u64 begun() const { return seams_.begun(); }

private:
    struct Op {
        u32 id = 0;
        u16 thread = 0;
        bool missed = false;
        bool mispredicted = false;
        bool follows_hole = false;
        Cycle commit;
        Cycle first_execute;
        Stages stages;
        std::string label;
        std::string detail;
    };
    struct Thread {
        u32 id = 0;
        u32 flushed = 0;
        bool follows_hole = false;
        kanata::WrongPath wrong_path;
        Cycle last_commit = unknown_cycle;
        Cycle last_fetch = unknown_cycle;
        OpId last_op = no_id;
    };

    const char* apply(const kanata::Event& event, std::string_view text);
    void move_to(i64 cycle);
    void begin(u32 id, u32 thread_id);
    void enter(Op& op, kanata::Stage stage);
    void add_text(const kanata::Event& event, std::string_view text);
    void retire(Op& op);
    void flush(Op& op);
    [[nodiscard]] std::optional<Address> address_of(const Op& op) const;
    OpId identify(const Op& op, bool has_address);
    void yield(const Op& op);
    void say_what_it_tells(TraceInfo& info) const;

    const Mapping& mapping_;
    RecordSink& sink_;
    kanata::InFlight<Op> ops_;
    kanata::Seams seams_;
    std::vector<Thread> threads_;
    std::vector<Op> retired_ = std::vector<Op>(256);
    std::vector<StaticOp> table_;
    IntegerMap<OpId> ids_;

    Cycle now_;
    std::optional<Cycle> first_fetch_;
    u64 retired_count_ = 0;
    u64 flushed_ops_ = 0;
    u64 late_lines_ = 0;
    u64 unlabelled_ = 0;
    u64 counting_up_ = 0;  ///< Ops whose PC is one more than the last.
    u64 accesses_ = 0;
    u64 addresses_ = 0;
    bool has_unknown_text_ = false;
    bool has_dispatch_ = false;
    bool has_latencies_ = false;
    bool has_commit_stage_ = false;
    bool has_misses_ = false;
    bool has_mispredicts_ = false;
};

}  // namespace cycleprof::mapped
