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
        if (event.op.micro_op != 0) return;
        Frame& frame = threads_[event.record.thread].back();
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
        while (thread.open.size() > thread.frames.back().first_open) close(thread, no_id);
        thread.frames.pop_back();
    }

    void add(const Event& event, bool is_selected) {
        Thread& thread = threads_[event.record.thread];
        if (event.op.micro_op == 0) follow(thread, event.record.op, is_selected);
        if (!is_selected || thread.open.empty()) return;
        Open& open = thread.open.back();
        add_record(open.cost, event.op, event.record, event.charge, event.outcome);
        if (thread.open.size() == thread.frames.back().first_open) return;
        sums_[open.loop].self_ticks += event.charge.ticks();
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
        u64 open = 0;  ///< More than once, in a recursion.
        bool is_selected = false;
    };

    struct Open {
        u32 loop;
        u64 trips = 0;
        bool is_only_testing = false;  ///< This time round, only the loop's own line has run.
        Cost cost;
    };

    struct Frame {
        size_t first_open;
        OpId last = no_id;
    };

    struct Thread {
        std::vector<Frame> frames;
        std::vector<Open> open;
    };

    [[nodiscard]] bool encloses(u32 outer, u32 inner) const {
        while (inner != no_id && inner != outer) inner = forest_.loops[inner].parent;
        return inner == outer;
    }

    void follow(Thread& thread, OpId op, bool is_selected) {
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
        if (loop == no_id) return;
        Open& open = thread.open.back();
        if (op == forest_.loops[loop].header && is_selected) {
            ++open.trips;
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
        thread.open.push_back({loop});
        ++sums_[loop].open;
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
        if (--sums.open == 0) sums.cost += open.cost;
        if (!thread.open.empty()) thread.open.back().cost += open.cost;
        if (open.trips == 0) return;
        const u64 trips = open.trips - (is_last_test(open, exit) ? 1 : 0);
        ++sums.entries;
        sums.iterations += trips;
        sums.least_trips = std::min(sums.least_trips, trips);
        sums.most_trips = std::max(sums.most_trips, trips);
    }

    const Profile& profile_;
    const FlowGraph& graph_;
    LoopForest forest_;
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
