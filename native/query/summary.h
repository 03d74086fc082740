#pragma once

#include "query/selection.h"

namespace cycleprof {

Summary summarise(Selection& selection);

/// "modelled on zen4, and estimated from samples". Empty if the run's times are measured.
std::string basis_of(const Index& index);

/// For each counter of the simulator's that rightly differs from our total, the reason.
std::map<std::string, std::string> notes_on_counters(const Index& index);

/// What a user must know before trusting this index's figures, a sentence each.
std::vector<std::string> warnings_about(const Index& index);

}  // namespace cycleprof
