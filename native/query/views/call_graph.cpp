#include "query/views/call_graph.h"

#include "query/views/open_calls.h"

namespace cycleprof {
namespace {

class EdgeSummer {
public:
    struct State {
        Cost cost;
        bool is_recursive = false;
        u32 weight = 0;                 ///< 1 once a record of it is left out.
        std::optional<size_t> awaited;  ///< An edge out of it whose site is its next record.
    };
    using Call = OpenCall<State>;

    explicit EdgeSummer(const Index& index)
        : routine_count_(static_cast<u32>(index.routines().size())),
          entries_(index.ops().size(), no_id) {}

    void open(Call& call, const Call* /*caller*/) {
        call.state.is_recursive = open_count(call)++ != 0;
    }

    void add(Call& call, const Event& event, bool is_selected) {
        if (call.state.awaited) edges_[*std::exchange(call.state.awaited, {})].site = call.last_op;
        if (entries_[call.last_op] == no_id && call.how.start != Activation::Start::unseen)
            entries_[call.last_op] = call.first_op;
        if (!is_selected || call.state.weight == 0)
            call.state.weight = is_selected ? event.charge.weight : 1;
        if (is_selected)
            add_record(call.state.cost, event.op, event.record, event.charge, event.outcome);
    }

    void close(const Call& call, Call* caller, Ending /*ending*/) {
        --open_count(call);
        if (caller == nullptr) return;
        caller->state.cost += call.state.cost;
        if (call.first_op == no_id) return;
        size_t at = edges_.size();
        if (caller->last_op == no_id) {
            caller->state.awaited = at;
        } else {
            at = positions_.try_emplace(pair_key(caller->last_op, call.first_op), at).first->second;
        }
        if (at == edges_.size()) edges_.push_back({caller->last_op, call.first_op});
        edges_[at].calls += std::max(call.state.weight, 1U);
        if (!call.state.is_recursive) edges_[at].cost += call.state.cost;
    }

    CallGraph finish() {
        std::erase_if(edges_, [](const CallEdge& edge) { return edge.site == no_id; });
        return {std::move(edges_), std::move(entries_)};
    }

private:
    u64& open_count(const Call& call) {
        // A part that was compiled apart has its function's routine, and is no recursion of it.
        const u32 part = call.how.is_new() ? 0 : 1;
        return open_counts_[pair_key(call.how.thread * 2U + part,
                                     callee_number(call, routine_count_))];
    }

    u32 routine_count_;
    std::vector<OpId> entries_;
    std::vector<CallEdge> edges_;
    IntegerMap<size_t> positions_;
    IntegerMap<u64> open_counts_;
};

class SpanTimer {
public:
    struct Clock {
        u64 now = 0;
        u64 last_selected = 0;
        u64 instructions = 0;
        u64 left_out = 0;
    };
    struct State {
        Clock before;
        bool starts_late = false;
    };
    using Call = OpenCall<State>;

    SpanTimer(const TraceInfo& trace, const std::function<void(const CallSpan&)>& take)
        : take_(take) {
        for (const ThreadInfo& thread : trace.threads) {
            const Cycle start = std::max(thread.first_cycle, trace.first_cycle);
            clocks_.push_back({static_cast<u64>(start - trace.first_cycle) * ticks_per_cycle});
        }
    }

    void open(Call& call, const Call* /*caller*/) { call.state.before = clocks_[call.how.thread]; }

    void add(Call& call, const Event& event, bool is_selected) {
        Clock& clock = clocks_[event.record.thread];
        if (!event.record.is(Record::warm_up)) clock.now += event.charge.ticks();
        if (is_selected) {
            clock.last_selected = clock.now;
            clock.instructions += event.op.micro_op == 0 ? 1 : 0;
        } else {
            ++clock.left_out;
            call.state.starts_late = true;
        }
    }

    void close(const Call& call, const Call* caller, Ending ending) {
        const Clock& clock = clocks_[call.how.thread];
        const Clock& before = call.state.before;
        const bool is_seen = call.how.start != Activation::Start::unseen;
        take_({call.how.routine, is_seen ? call.first_op : no_id, call.how.thread, before.now,
               clock.last_selected, clock.instructions - before.instructions,
               !is_seen || ending == Ending::cut || call.state.starts_late ||
                   clock.left_out != before.left_out,
               caller != nullptr && caller->state.before.now == before.now});
    }

private:
    const std::function<void(const CallSpan&)>& take_;
    std::vector<Clock> clocks_;
};

}  // namespace

CallGraph trace_call_graph(const Selection& selection) {
    EdgeSummer summer(selection.index());
    walk_open_calls<EdgeSummer::State>(selection, false, summer);
    return summer.finish();
}

void list_call_spans(const Selection& selection, const std::function<void(const CallSpan&)>& take) {
    SpanTimer timer(selection.index().trace(), take);
    walk_open_calls<SpanTimer::State>(selection, false, timer);
}

}  // namespace cycleprof
