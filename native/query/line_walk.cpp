#include "query/line_walk.h"

#include <deque>

#include "query/rows.h"

namespace cycleprof {
namespace {

template <typename To, typename More>
void add_costs(To& to, const More& more) {
    to.stall += more.stall;
    to.caused += more.caused;
    to.mispredicted |= more.mispredicted;
}

std::string digest_name(const Index& index, const std::vector<LineOp>& ops) {
    const Place& place = index.places()[ops.front().copy];
    return fmt::format("line {} {}", place.file, place.line);
}

using LinesOps = std::map<std::pair<u32, u32>, std::vector<LineOp>>;

/// By file and line. One that seldom runs is in few blocks, which a scan finds at once.
LinesOps lines_to_digest(const Selection& selection) {
    constexpr u64 fewest_records = 128;
    const Index& index = selection.index();
    const std::span<const Place> places = index.places();
    std::map<std::pair<u32, u32>, std::pair<u64, bool>> counts;  // And whether it is the user's.
    for (OpId op = 0; op < index.ops().size(); ++op) {
        const u32 ranked = selection.profile().ranked_place(op);
        const u64 records = index.totals().ops[op].micro_ops;
        for (u32 id = index.op_origins()[op].place; id != no_id; id = places[id].caller) {
            auto& [sum, is_wanted] = counts[{places[id].file, places[id].line}];
            sum += records;
            is_wanted |= id == ranked || index.files()[places[id].file].is_system_header == 0;
        }
    }
    LinesOps lines;
    for (OpId op = 0; op < index.ops().size(); ++op) {
        for (u32 id = index.op_origins()[op].place; id != no_id; id = places[id].caller) {
            const std::pair where{places[id].file, places[id].line};
            if (const auto [sum, is_wanted] = counts[where]; !is_wanted || sum < fewest_records)
                continue;
            std::vector<LineOp>& ops = lines[where];
            if (ops.empty() || ops.back().op != op) ops.push_back({op, id});
        }
    }
    return lines;
}

}  // namespace

void ExecutionCutter::add(const Event& event, MomentSink& history) {
    // Control has come round again when, after the anchor, the PC stops rising.
    if (has_anchor_ && event.op.micro_op == 0 && event.op.pc <= last_pc_) {
        has_anchor_ = false;
        entry_is_closed_ = true;
    }
    last_pc_ = event.op.pc;
    const bool is_anchor = this->is_anchor(event.op);
    const bool is_access = event.op.access != Access::none;
    has_anchor_ |= is_anchor;
    if (is_access || (is_anchor && (!entry_ || entry_is_closed_))) {
        // The anchor only stands in for the execution until an access turns up.
        if (entry_ && !entry_is_closed_ && !entry_is_access_) {
            add_costs(unassigned_, *entry_);
        } else if (entry_) {
            history.add(*entry_);
        }
        entry_.emplace();
        entry_->record = event.record;
        entry_->outcome = event.outcome;
        entry_->index = event.index;
        add_costs(*entry_, std::exchange(unassigned_, {}));
        entry_is_access_ = is_access;
        entry_is_closed_ = false;
    }
    const Costs own{event.charge.stall, event.charge.caused, event.record.is(Record::mispredicted)};
    entry_ && !entry_is_closed_ ? add_costs(*entry_, own) : add_costs(unassigned_, own);
}

void ExecutionCutter::finish(MomentSink& history) {
    if (!entry_) return;
    add_costs(*entry_, unassigned_);
    history.add(*entry_);
}

LineWalk::LineWalk(Selection& selection, const std::vector<LineOp>& ops)
    : first_cycle_(selection.window().first),
      timeline_(static_cast<u64>(selection.window().second - first_cycle_) + 1),
      latencies_(selection.index()) {
    const Index& index = selection.index();
    ExecutionCounter counter;
    for (const auto [op, copy] : ops) counter.add(index, op, copy, {});
    std::map<u32, u32> positions;
    for (const auto& [copy, anchor] : counter.anchors()) {
        positions[copy] = static_cast<u32>(unused_cutters_.size());
        unused_cutters_.emplace_back(anchor);
    }
    for (const auto [op, copy] : ops)
        copy_of_op_.push_back(positions.contains(copy) ? positions[copy] : no_id);
}

void LineWalk::finish(MomentSink& history) {
    for (std::vector<ExecutionCutter>& own : cutters_)
        for (ExecutionCutter& cutter : own) cutter.finish(history);
}

void LineWalk::describe(LineReport& report) const {
    report.timeline = timeline_.strip();
    report.strides = strides_.strides();
    report.latencies = latencies_.rows();
}

void walk_line(Selection& selection, const std::vector<LineOp>& ops, bool is_line,
               LineReport& report) {
    const Index& index = selection.index();
    std::vector<u32> position_of_op(index.ops().size(), no_id);
    std::vector<OpId> wanted;
    for (u32 at = 0; at < ops.size(); ++at) {
        position_of_op[ops[at].op] = at;
        wanted.push_back(ops[at].op);
    }
    HistoryGatherer history(selection);
    LineWalk walk(selection, ops);
    const auto visit = [&](const Event& event) {
        walk.add(event, position_of_op[event.record.op], history);
    };
    LineWalk digest = walk;
    HistoryOutline outline(index);
    const bool is_ready =
        is_line && !ops.empty() && load_digest(selection, digest_name(index, ops), digest, outline);
    if (!ops.empty())
        selection.scan_ops(is_ready ? history.follow(outline, true) : selection.blocks(), wanted,
                           visit);
    (is_ready ? digest : walk).describe(report);
    walk.finish(history);
    report.history = history.finish();
}

void digest_lines(Selection& selection, DigestWriter& digests) {
    const Index& index = selection.index();
    const LinesOps lines = lines_to_digest(selection);
    if (lines.empty()) return;
    struct Line {
        LineWalk walk;
        HistoryOutline outline;
    };
    std::deque<Line> walks;
    std::vector<std::vector<std::pair<Line*, u32>>> lines_of_op(index.ops().size());
    for (const auto& [where, ops] : lines) {
        Line& line = walks.emplace_back(Line{{selection, ops}, HistoryOutline(index)});
        for (u32 at = 0; at < ops.size(); ++at) lines_of_op[ops[at].op].emplace_back(&line, at);
    }
    selection.scan([&](const Event& event) {
        for (const auto& [line, at] : lines_of_op[event.record.op]) {
            line->outline.note(event.index);
            line->walk.add(event, at, line->outline);
        }
    });
    for (const auto& [where, ops] : lines) {
        Line& line = walks.front();
        line.walk.finish(line.outline);
        digests.add(digest_name(index, ops), line.walk, line.outline);
        walks.pop_front();
    }
}

}  // namespace cycleprof
