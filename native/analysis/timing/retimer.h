#pragma once

#include <array>
#include <deque>
#include <optional>

#include "analysis/timing/commit_accounting.h"
#include "analysis/timing/front_end.h"
#include "analysis/timing/lag.h"
#include "analysis/timing/recaster.h"

namespace cycleprof {

/// Splits one thread's stalls into causes, by running its ops again on cores that lack one
/// trouble or another. docs/accounting.md has the method and its error.
class Retimer {
public:
    /// `follows_closely` if the model, with no miss, keeps to the real core nearly to the cycle.
    Retimer(Window& window, const Machine& machine, Cycle first_cycle, bool follows_closely);

    /// The step's touch must be complete. `following` are its thread's next few ops.
    void take(const Step& step, std::span<const StaticOp* const> following, const Gap& gap);

    /// These end a batch of steps, whose `following` must still be valid. The first two may run at
    /// once on different threads.
    void time_without_misses();
    void time_with_misses() noexcept;
    void finish_batch();

    /// Settles the causes of all records before `index`.
    void settle_before(RecordIndex index);

private:
    /// A record, with its number among this thread's.
    struct Suspect {
        RecordIndex index;
        u64 number = 0;
        OpId op = no_id;

        explicit operator bool() const { return op != no_id; }
    };
    struct Seen {
        RecordIndex index{~u64{0}};
        Suspect load;
    };
    struct Batched {
        TimedOp timed;
        bool refetches;          ///< For a reason other than a mispredict.
        i64 commit_with_misses;  ///< The real one, or else the model's.
    };
    struct Pending {
        RecordIndex index;
        Gap gap;
        Timing all_hit;
        Suspect load;
        Suspect branch;
        u32 front_cycles;  ///< Before the op came out of the front end, by the trace.
    };

    [[nodiscard]] const Seen* seen_before(const Step& step, u32 distance) const;
    Suspect load_behind(const Step& step);
    [[nodiscard]] Suspect if_recent(const Suspect& suspect) const;
    void settle_oldest();
    void hand_out(const Pending& pending, PerCause<u32> cycles);
    void blame_load(Charge& victim, Suspect load, u32 cycles);

    Window& window_;
    Recaster recaster_;
    Cycle first_cycle_;
    bool follows_closely_;
    u64 reach_;  ///< How many ops later a trouble can first show at commit.

    Timeline all_hit_;
    Timeline as_run_;
    Timeline all_predicted_;
    FrontEnd front_;
    Lag memory_lag_;
    Lag branch_lag_;

    std::array<Seen, 1024> seen_;
    Suspect last_late_load_;
    Suspect last_late_store_;
    Suspect last_blamed_load_;
    Suspect last_mispredict_;
    Suspect load_behind_mispredict_;
    std::vector<Batched> batch_;
    std::vector<i64> branch_lags_;
    std::deque<Pending> pending_;
    u64 taken_ = 0;
};

}  // namespace cycleprof
