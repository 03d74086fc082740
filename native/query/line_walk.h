#pragma once

#include "query/digests/store.h"
#include "query/gatherers.h"
#include "query/history.h"

namespace cycleprof {

/// One of a line's ops, and the copy of the line that it is in.
struct LineOp {
    OpId op;
    u32 copy;
};

/// Cuts one copy's records into executions, and those into history entries: one for each access, or
/// one for an execution that has none. An entry takes the stalls of the instructions after it.
class ExecutionCutter {
public:
    explicit ExecutionCutter(Address anchor) : anchor_(anchor) {}

    [[nodiscard]] bool is_anchor(const StaticOp& op) const {
        return op.pc == anchor_ && op.micro_op == 0;
    }

    void add(const Event& event, MomentSink& history);
    void finish(MomentSink& history);

private:
    struct Costs {
        u64 stall = 0;
        u64 caused = 0;
        bool mispredicted = false;
    };

    Address anchor_;
    Address last_pc_;
    bool has_anchor_ = false;
    std::optional<Moment> entry_;
    bool entry_is_access_ = false;
    bool entry_is_closed_ = false;
    Costs unassigned_;  ///< Of an execution's instructions before its first entry.
};

/// What a line's report needs beyond totals, from its records in order.
class LineWalk {
public:
    LineWalk(Selection& selection, const std::vector<LineOp>& ops);

    /// `at` is the position of the event's op among the line's.
    void add(const Event& event, size_t at, MomentSink& history) {
        if (copy_of_op_[at] == no_id) return;
        if (event.record.thread >= cutters_.size()) cutters_.resize(event.record.thread + 1);
        std::vector<ExecutionCutter>& own = cutters_[event.record.thread];
        if (own.empty()) own = unused_cutters_;
        ExecutionCutter& cutter = own[copy_of_op_[at]];
        cutter.add(event, history);
        timeline_.add(static_cast<u64>(event.record.commit - first_cycle_),
                      cutter.is_anchor(event.op), event, event.charge.stall);
        if (event.op.access == Access::none) return;
        if (event.record.is(Record::has_address)) strides_.add(event.record);
        latencies_.add(event);
    }

    void finish(MomentSink& history);
    void describe(LineReport& report) const;

    template <typename Archive>
    void archive(Archive& members) {
        members(timeline_, strides_, latencies_);
    }

private:
    std::vector<ExecutionCutter> unused_cutters_;  ///< One for each copy that ran.
    std::vector<std::vector<ExecutionCutter>>
        cutters_;  ///< The same for each thread that has run one.
    std::vector<u32> copy_of_op_;
    Cycle first_cycle_;
    StripGatherer timeline_;
    StrideGatherer strides_;
    LatencyGatherer latencies_;
};

/// Fills in a report's history, timeline, strides and latencies. `is_line` is false if `ops` are
/// not all of a source line's.
void walk_line(Selection& selection, const std::vector<LineOp>& ops, bool is_line,
               LineReport& report);

/// For the lines that rankings show, and those outside system headers.
void digest_lines(Selection& selection, DigestWriter& digests);

}  // namespace cycleprof
