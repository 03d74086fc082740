#pragma once

#include "query/whatif/estimate.h"

namespace cycleprof {

/// One block of a trial.
struct TrialBlock {
    Block block;
    std::vector<const StaticOp*> ops;
    /// By record: how many times it counts in a variant of the selection, and in any other.
    std::array<std::vector<u32>, 2> weights;
    std::vector<u64> measured_ticks;
};

/// Sums the differences between the run as it was and one variant of it.
class TrialTally {
public:
    /// `is_of_selection` is as for a `Variant`.
    TrialTally(const Selection& selection, bool is_of_selection, bool wants_changes);

    void add(const TrialBlock& it, std::span<const SimulatedOp> before,
             std::span<const SimulatedOp> after);

    /// `scale` is what the counted records are to be multiplied by.
    [[nodiscard]] Estimate result(double scale) const;

private:
    /// Each grows by so much.
    struct Change {
        i64 cycles = 0;
        i64 mispredicts = 0;
        i64 late_loads = 0;
        std::array<i64, 3> misses{};

        friend bool operator==(const Change&, const Change&) = default;
    };
    struct Thread {
        OpId last_op = 0;
        ObjectId late_object = no_id;  ///< Of its latest access that was late in either run.
        u64 since_late = 0;
    };

    void add_changes(const TrialBlock& it, std::span<const SimulatedOp> before,
                     std::span<const SimulatedOp> after);
    static AccessCost accesses_of(const Change& change);

    bool is_of_selection_;
    bool counts_elapsed_;  ///< Threads that run side by side count once.
    u64 reach_;
    u64 before_ = 0;
    u64 after_ = 0;
    double local_margin_ = 0;
    double changed_ = 0;         ///< Gains and losses alike.
    double squared_errors_ = 0;  ///< Weighted by the cycles that are `judged_`.
    double judged_ = 0;
    std::vector<Thread> threads_;
    std::vector<Change> ops_;  ///< These two are empty unless changes are wanted.
    std::vector<Change> objects_;
};

}  // namespace cycleprof
