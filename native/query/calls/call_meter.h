#pragma once

#include <functional>
#include <map>

#include "query/calls/call_walker.h"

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

    [[nodiscard]] bool is_whole() const {
        return left_out == 0 && ending != Ending::cut &&
               activation.start != Activation::Start::unseen;
    }
};

/// Measures each call of some routines.
class CallMeter final : public CallListener {
public:
    /// Hears of each call that has a selected record, when it is over.
    using Sink = std::function<void(const MeteredCall&)>;

    CallMeter(const Index& index, std::vector<bool> wanted, Sink sink)
        : wanted_(std::move(wanted)),
          sink_(std::move(sink)),
          threads_(index.trace().threads.size()) {}

    void enter(const Activation& activation, RecordIndex at) override;
    void leave(const Activation& activation, Ending ending) override;

    [[nodiscard]] bool wants(const Activation& activation) const {
        return wanted_[activation.routine];
    }

    /// Returns whether the record is inside a call.
    bool add(const Event& event, bool is_selected) {
        Thread& thread = threads_[event.op.thread];
        if (thread.open.empty()) return false;
        if (!is_selected) {
            ++thread.sums.left_out;
            return true;
        }
        thread.sums.ticks += event.charge.ticks();
        thread.sums.instructions += event.op.micro_op == 0 ? 1 : 0;
        for (; thread.started < thread.open.size(); ++thread.started) {
            Cycle& start = thread.open[thread.started].call.start;
            if (start == unknown_cycle) start = event.record.commit;
        }
        return true;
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
        size_t started = 0;  ///< The open calls before this one have a selected record.
        std::map<std::pair<u32, u32>, MeteredCall> paused;  ///< By depth and copy.
    };

    void close(const MeteredCall& call) const;

    std::vector<bool> wanted_;
    Sink sink_;
    std::vector<Thread> threads_;
};

}  // namespace cycleprof
