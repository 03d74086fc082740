// Simulates a run as it was and as it might be, side by side.
//
// A saving is the difference between two runs of the model, so that the errors that they share
// cancel. What is left is judged by how far the model is from the trace: where the saving arises,
// which stands for the run as it was, and over the whole run, which stands for the changed one. If
// that is 4% and 3%, a saving of 1,000 cycles has a margin of 70.
#pragma once

#include "query/whatif/estimate.h"
#include "query/whatif/relocation.h"

namespace cycleprof {

/// The blocks to simulate, in order.
struct Plan {
    struct Step {
        size_t block;
        bool is_counted;  ///< If not, it only warms the machine.
    };
    std::vector<Step> steps;
    /// The blocks were chosen by their weights, so that each now counts the same.
    bool is_even = false;
};

/// All of the selection.
Plan whole_plan(const Selection& selection);
/// The same if it is short. Else about a million instructions, in stretches spread over it.
Plan bounded_plan(const Selection& selection);

struct Variant {
    Machine machine;
    std::shared_ptr<const EditedObjects> layouts;  ///< May be null.
    Favours favours;
    /// Its savings are those of the selection. If not, they count wherever they show.
    bool is_of_selection = true;
};

struct TrialOptions {
    Simulator::Mispredicts mispredicts = Simulator::Mispredicts::traced;
    bool wants_changes = false;
};

/// Each variant comes with the offset of its edited objects, as for `Relocation`. The savings are
/// scaled up to the whole selection, and their ranges are the margins alone.
std::vector<Estimate> run_trial(Selection& selection, const Plan& plan,
                                const std::vector<std::pair<const Variant*, u64>>& variants,
                                TrialOptions options);

/// Tries each layout at several placements too, on the bounded plan, and widens its range by them.
std::vector<Estimate> estimate(Selection& selection, const Plan& plan,
                               const std::vector<Variant>& variants, TrialOptions options);

}  // namespace cycleprof
