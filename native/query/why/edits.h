#pragma once

#include "query/whatif/layout_change.h"
#include "query/why/why.h"

namespace cycleprof {

struct SuggestedEdit {
    LayoutChange change;
    std::string whatif;  ///< These two are as in a `Fix`.
    std::string advice;
};

/// The changes of layout that might cure a finding about an object. The object may be unable to
/// take some of them.
std::vector<SuggestedEdit> suggest_edits(const Selection& selection, const Finding& finding);

}  // namespace cycleprof
