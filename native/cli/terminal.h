#pragma once

#include <string>
#include <vector>

#include "base/progress.h"

namespace cycleprof {

/// Draws on standard error if that is a terminal.
Progress terminal_progress();

void print_warnings(const std::vector<std::string>& warnings);

}  // namespace cycleprof
