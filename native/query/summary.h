#pragma once

#include "query/selection.h"

namespace cycleprof {

Summary summarise(Selection& selection);

/// For each counter of the simulator's that rightly differs from our total, the reason.
std::map<std::string, std::string> notes_on_counters(const Index& index);

/// What a user must know before trusting this index's figures, a sentence each.
std::vector<std::string> warnings_about(const Index& index);

}  // namespace cycleprof
