#pragma once

#include "query/selection.h"

namespace cycleprof {

Summary summarise(Selection& selection);

/// What a user must know before trusting this index's figures, a sentence each.
std::vector<std::string> warnings_about(const Index& index);

}  // namespace cycleprof
