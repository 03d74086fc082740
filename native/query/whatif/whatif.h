#pragma once

#include "query/compare/diff.h"
#include "query/whatif/estimate.h"
#include "query/whatif/layout_change.h"

namespace cycleprof {

/// All that is supposed to be otherwise.
struct Hypothesis {
    Favours favours;
    std::vector<LayoutChange> layouts;
    std::optional<Machine> machine;     ///< In place of the trace's.
    std::vector<std::string> settings;  ///< Of that one, or of the trace's.
    std::string sweep;                  ///< "KEY=A,B,...", or empty.
    bool is_from_scratch = false;       ///< Not even the trace's mispredicts are used.

    [[nodiscard]] bool has_only_favours() const {
        return layouts.empty() && !machine && settings.empty() && sweep.empty() && !is_from_scratch;
    }
};

struct WhatIf {
    struct SweepRow {
        std::string value;
        Saving saving;
        bool is_current = false;  ///< The machine has that value already.
    };

    Coverage coverage;
    /// What the saving is a part of. For favours alone that is the whole run, since their saving
    /// may fall outside the selection.
    u64 run_ticks = 0;
    Estimate estimate;  ///< Of a sweep, that of its best row.
    Diff diff;  ///< The trace, and the trace with the estimate's changes. Empty for a sweep.
    std::string sweep_key;
    std::vector<SweepRow> rows;
    std::vector<std::string> declarations;
    std::vector<std::string> notes;
};

WhatIf what_if(Selection& selection, const Hypothesis& hypothesis);

}  // namespace cycleprof
