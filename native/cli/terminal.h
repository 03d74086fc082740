#pragma once

#include <string>
#include <vector>

#include "base/progress.h"

namespace cycleprof {

/// Draws on standard error if that is a terminal.
Progress::Listener terminal_listener();
inline Progress terminal_progress() { return Progress(terminal_listener()); }

void print_warnings(const std::vector<std::string>& warnings);

}  // namespace cycleprof
