#pragma once

#include <functional>
#include <map>

#include "query/calls/call_walker.h"
#include "query/calls/routines.h"

namespace cycleprof {

/// One call of a function, with its callees, as far as it is selected.
struct MeteredCall {
    Activation activation;
    u32 caller = no_id;    ///< A routine.
    RecordIndex position;  ///< Of its first record, selected or not.
    bool is_recursive = false;
    Cycle start = unknown_cycle;  ///< The first selected commit.
    u64 ticks = 0;
    u64 instructions = 0;
    u64 left_out = 0;  ///< Its records that are not selected.
    Ending ending = Ending::returned;
    u32 weight = 1;  ///< How many calls like it a whole one stands for.

    [[nodiscard]] bool is_whole() const {
        return left_out == 0 && ending != Ending::cut &&
               activation.start != Activation::Start::unseen;
    }

    template <typename Archive>
    void archive(Archive& members) {
        members(activation, caller, position, is_recursive, start, ticks, instructions, left_out,
                ending);
    }
};

/// Measures each call of some functions.
class CallMeter final : public CallListener {
public:
    /// Hears of each call that has a selected record, when it is over.
    using Sink = std::function<void(const MeteredCall&)>;

    CallMeter(const Index& index, const std::vector<FunctionChoice>& functions, Sink sink);

    void enter(const Activation& activation, RecordIndex at) override;
    void leave(const Activation& activation, Ending ending) override;

    /// Its position among the functions, or `no_id`.
    [[nodiscard]] u32 function_of(const Activation& activation) const {
        return function_of_routine_[activation.routine];
    }

    /// Takes a span. If that is inside a call, adds its selected records to `cost`, and calls
    /// `visit(event)` for them.
    template <typename Visit>
    void add(const Selection& selection, const RecordSpan& span, Cost& cost, Visit visit) {
        Thread& thread = threads_[span.thread];
        if (thread.open.empty()) return;
        const u64 ticks = cost.ticks();
        const u64 instructions = cost.instructions;
        const u64 records = cost.micro_ops;
        const auto take = [&](const Event& event) {
            add_record(cost, event.op, event.record, event.charge, event.outcome);
            visit(event);
        };
        Cycle first_commit = span.batch.records[span.begin].commit;
        u32 weight = span.batch.charge(span.begin).weight;
        if (span.is_all_selected) {
            selection.stream(span.batch, span.begin, span.end, take);
        } else {
            selection.stream(span.batch, span.begin, span.end, [&](const Event& event) {
                if (!selection.contains(event)) return;
                if (cost.micro_ops == records)
                    first_commit = event.record.commit, weight = event.charge.weight;
                take(event);
            });
        }
        thread.sums.ticks += cost.ticks() - ticks;
        thread.sums.instructions += cost.instructions - instructions;
        thread.sums.left_out +=
            span.end - span.begin - (cost.micro_ops - records) / std::max(weight, 1U);
        if (cost.micro_ops == records) return;
        for (; thread.started < thread.open.size(); ++thread.started) {
            MeteredCall& call = thread.open[thread.started].call;
            if (call.start == unknown_cycle) call.start = first_commit, call.weight = weight;
        }
    }

private:
    struct Sums {
        u64 ticks = 0;
        u64 instructions = 0;
        u64 left_out = 0;
    };

    struct Open {
        MeteredCall call;
        Sums before;
    };

    struct Thread {
        Sums sums;
        std::vector<u32> routines;
        std::vector<Open> open;
        std::vector<u64> open_counts;  ///< By function.
        size_t started = 0;            ///< The open calls before this one have a selected record.
        std::map<std::pair<u32, u32>, MeteredCall> paused;  ///< By depth and copy.
    };

    void close(MeteredCall call) const;

    std::vector<u32> function_of_routine_;
    Sink sink_;
    std::vector<Thread> threads_;
};

}  // namespace cycleprof
