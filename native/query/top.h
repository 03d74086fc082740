#pragma once

#include <string>

#include "query/selection.h"

namespace cycleprof {

/// Ranks "lines", "functions", "loops", "insns", "branches", "modules" or "vars" by one of
/// `sort_keys(subject)`, or by the first of those if `sort` is empty.
Top rank(Selection& selection, const std::string& subject, const std::string& sort);

std::vector<std::string> sort_keys(const std::string& subject);

}  // namespace cycleprof
