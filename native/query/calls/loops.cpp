#include "query/calls/loops.h"

#include <algorithm>

#include "query/calls/call_walker.h"
#include "query/calls/loop_forest.h"
#include "query/rows.h"

namespace cycleprof {
namespace {

struct MeasuredLoop {
    OpId header = 0;
    OpId control = 0;
    LoopCounts counts;
    Cost cost;

    template <typename Archive>
    void archive(Archive& members) {
        members(header, control, counts, cost);
    }
};

/// After a stretch that was not kept, a record shows each call that began in it, and then one where
/// the thread has got to. Gives the instruction of the first kind, and `no_id` for the second.
std::optional<OpId> resumed_at(const Event& event) {
    if (!event.record.is(Record::glimpsed) || event.op.micro_op == 0) return std::nullopt;
    if (event.op.length == 0)
        return event.op.flow == Flow::next ? std::optional(no_id) : std::nullopt;
    if (event.op.flow != Flow::call || event.record.op < event.op.micro_op) return std::nullopt;
    return event.record.op - event.op.micro_op;
}

class FlowRecorder final : public CallListener {
public:
    explicit FlowRecorder(const Index& index)
        : graph_(index.ops().size()), threads_(index.trace().threads.size()) {}

    void enter(const Activation& activation, RecordIndex /*at*/) override {
        threads_[activation.thread].push_back(
            {no_id, activation.start != Activation::Start::unseen});
    }

    void leave(const Activation& activation, Ending /*ending*/) override {
        threads_[activation.thread].pop_back();
    }

    void add(const Event& event) {
        Frame& frame = threads_[event.record.thread].back();
        if (const std::optional<OpId> op = resumed_at(event)) frame = {*op, false};
        if (event.op.micro_op != 0) return;
        if (frame.last != no_id) {
            graph_.add(frame.last, event.record.op);
        } else if (frame.is_called) {
            graph_.add_entry(event.record.op);
        }
        frame.last = event.record.op;
    }

    [[nodiscard]] const FlowGraph& graph() const { return graph_; }

private:
    struct Frame {
        OpId last;
        bool is_called;
    };

    FlowGraph graph_;
    std::vector<std::vector<Frame>> threads_;
};

class LoopMeter final : public CallListener {
public:
    LoopMeter(const Profile& profile, const FlowGraph& graph)
        : profile_(profile),
          graph_(graph),
          forest_(find_loops(profile.index(), graph)),
          is_estimated_(profile.index().trace().is_estimated),
          sums_(forest_.loops.size()),
          threads_(profile.index().trace().threads.size()) {
        for (OpId op = 0; op < profile.index().ops().size(); ++op) {
            const u32 id = profile.ranked_place(op);
            const Place place = id == no_id ? Place{} : profile.index().places()[id];
            lines_.push_back(pair_key(place.file, place.line));
        }
    }

    void enter(const Activation& activation, RecordIndex /*at*/) override {
        Thread& thread = threads_[activation.thread];
        thread.frames.push_back({thread.open.size()});
    }

    void leave(const Activation& activation, Ending /*ending*/) override {
        Thread& thread = threads_[activation.thread];
        while (thread.open.size() > thread.frames.back().first_open) {
            thread.open.back().was_left |= is_estimated_;
            close(thread, no_id);
        }
        thread.frames.pop_back();
    }

    void add(const Event& event, bool is_selected) {
        Thread& thread = threads_[event.record.thread];
        if (event.op.micro_op == 0)
            follow(thread, event.record.op, is_selected ? event.charge.weight : 0);
        if (const std::optional<OpId> op = resumed_at(event)) resume(thread, *op);
        if (is_estimated_ && event.record.is(Record::warm_up))
            for (Open& open : thread.open)
                open.was_left = true, open.began_unseen |= open.trips == 0;
        if (!is_selected || thread.open.empty()) return;
        Open& open = thread.open.back();
        add_record(open.cost, event.op, event.record, event.charge, event.outcome);
        if (thread.open.size() == thread.frames.back().first_open) return;
        sums_[open.loop].self_ticks += event.charge.ticks() * event.charge.weight;
        sums_[open.loop].is_selected = true;
    }

    /// The threads of one program share their loops.
    [[nodiscard]] std::vector<MeasuredLoop> loops() const {
        const Index& index = profile_.index();
        std::map<std::tuple<std::optional<u32>, Address, u32>, MeasuredLoop> by_header;
        for (size_t id = 0; id < sums_.size(); ++id) {
            const Sums& sums = sums_[id];
            const Loop& loop = forest_.loops[id];
            if (!sums.is_selected) continue;
            auto& [header, control, counts, cost] =
                by_header
                    .try_emplace({foreign_thread(index, loop.header), index.ops()[loop.header].pc,
                                  loop.depth},
                                 MeasuredLoop{loop.header,
                                              loop.control,
                                              {.depth = loop.depth, .least_trips = ~u64{0}}})
                    .first->second;
            cost += sums.cost;
            counts.iterations += sums.iterations;
            counts.entries += sums.entries;
            counts.self_ticks += sums.self_ticks;
            counts.least_trips = std::min(counts.least_trips, sums.least_trips);
            counts.most_trips = std::max(counts.most_trips, sums.most_trips);
        }
        std::vector<MeasuredLoop> all;
        all.reserve(by_header.size());
        for (const auto& [header, loop] : by_header) all.push_back(loop);
        return all;
    }

private:
    struct Sums {
        Cost cost;
        u64 self_ticks = 0;
        u64 entries = 0;
        u64 iterations = 0;
        u64 least_trips = ~u64{0};
        u64 most_trips = 0;

        bool is_selected = false;
    };

    struct Open {
        u32 loop;
        u64 trips = 0;
        u32 weight = 0;         ///< Of its first trip.
        bool was_left = false;  ///< Some of it ran unseen.
        bool began_unseen = false;
        bool is_only_testing = false;  ///< This time round, only the loop's own line has run.
        Cost cost;
    };

    struct Frame {
        size_t first_open;
        OpId last = no_id;
        bool is_resumed = false;
    };

    struct Thread {
        std::vector<Frame> frames;
        std::vector<Open> open;
        IntegerMap<u64> open_counts;  ///< By loop. It is open more than once in a recursion.
    };

    [[nodiscard]] bool encloses(u32 outer, u32 inner) const {
        while (inner != no_id && inner != outer) inner = forest_.loops[inner].parent;
        return inner == outer;
    }

    void resume(Thread& thread, OpId op) {
        // The same record comes after a call that was glimpsed as it ran.
        if (op != no_id && op == thread.frames.back().last) return;
        for (Open& open : thread.open) open.was_left = true;
        thread.frames.back().is_resumed = true;
        if (op != no_id) follow(thread, op, 0);
    }

    /// `weight` is 0 if the op is not selected.
    void follow(Thread& thread, OpId op, u32 weight) {
        Frame& frame = thread.frames.back();
        const u32 loop = forest_.loop_of_op[op];
        const auto current = [&] {
            return thread.open.size() == frame.first_open ? no_id : thread.open.back().loop;
        };
        if (loop != current()) {
            while (!encloses(current(), loop)) close(thread, frame.last);
            open_down_to(thread, current(), loop);
        }
        frame.last = op;
        frame.is_resumed = false;
        if (loop == no_id) return;
        Open& open = thread.open.back();
        if (op == forest_.loops[loop].header && weight != 0) {
            if (open.trips++ == 0) open.weight = weight;
            sums_[loop].iterations += weight;
            open.is_only_testing = true;
        }
        open.is_only_testing &=
            lines_[op] == lines_[forest_.loops[loop].control] && lines_[op] != pair_key(no_id, 0);
    }

    void open_down_to(Thread& thread, u32 outer, u32 loop) {
        if (loop == outer) return;
        open_down_to(thread, outer, forest_.loops[loop].parent);
        if (thread.open.size() > thread.frames.back().first_open)
            thread.open.back().is_only_testing = false;
        const bool is_resumed = thread.frames.back().is_resumed;
        thread.open.push_back({.loop = loop, .was_left = is_resumed, .began_unseen = is_resumed});
        ++thread.open_counts[loop];
    }

    /// A loop that tests at its top reaches its header once more than it runs its body.
    [[nodiscard]] bool is_last_test(const Open& open, OpId exit) const {
        return exit != no_id && open.is_only_testing &&
               std::ranges::count(graph_.successors(exit), forest_.loops[open.loop].header) == 0;
    }

    void close(Thread& thread, OpId exit) {
        const Open open = thread.open.back();
        thread.open.pop_back();
        Sums& sums = sums_[open.loop];
        if (--thread.open_counts[open.loop] == 0) sums.cost += open.cost;
        if (!thread.open.empty()) thread.open.back().cost += open.cost;
        if (open.trips == 0) return;
        const u64 tests = is_last_test(open, exit) ? 1 : 0;
        const u64 trips = open.trips - tests;
        sums.iterations -= tests * open.weight;
        // An entry that began unseen is among those that the others stand for.
        sums.entries += open.began_unseen ? 0 : open.weight;
        if (open.was_left) return;
        sums.least_trips = std::min(sums.least_trips, trips);
        sums.most_trips = std::max(sums.most_trips, trips);
    }

    const Profile& profile_;
    const FlowGraph& graph_;
    LoopForest forest_;
    bool is_estimated_;
    std::vector<u64> lines_;
    std::vector<Sums> sums_;
    std::vector<Thread> threads_;
};

std::vector<MeasuredLoop> scan_for_loops(const Selection& selection) {
    // Which instructions make a loop does not depend on the part of the run that is asked about.
    const Selection all(selection.profile(), {.thread = selection.options().thread},
                        selection.progress());
    FlowRecorder recorder(selection.index());
    CallWalker(all, recorder, false).walk([&](const Event& event, bool) { recorder.add(event); });
    LoopMeter meter(selection.profile(), recorder.graph());
    CallWalker(selection, meter, false).walk([&](const Event& event, bool is_selected) {
        meter.add(event, is_selected);
    });
    return meter.loops();
}

}  // namespace

std::vector<CodeRow> measure_loops(const Selection& selection) {
    const Index& index = selection.index();
    std::vector<MeasuredLoop> loops;
    if (!load_digest(selection, "loops", loops)) loops = scan_for_loops(selection);
    std::vector<CodeRow> rows;
    for (const auto& [header, control, counts, cost] : loops) {
        require_id(index, std::max(header, control), index.ops().size());
        rows.push_back({.source = selection.profile().source_of(control),
                        .cost = cost,
                        .executions = counts.iterations,
                        .pc = index.ops()[header].pc,
                        .module = module_name_of(index, header),
                        .thread = foreign_thread(index, header),
                        .loop = counts});
    }
    return rows;
}

void digest_loops(Selection& selection, DigestWriter& digests) {
    std::vector<MeasuredLoop> loops = scan_for_loops(selection);
    digests.add("loops", loops);
}

}  // namespace cycleprof
