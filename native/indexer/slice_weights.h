#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace cycleprof {

/// A number such as 3 or 0.25, which is above 0.
double parse_weight(std::string_view text);

/// SimPoint's file has a line for each slice: its weight, and then its cluster's number.
std::vector<double> read_weights(const Path& path);

/// How many times each slice must count for its instructions to have its weight's share of all.
/// Whole weights are kept, and SimPoint's fractions become its clusters' sizes again.
std::vector<u32> whole_weights(std::span<const double> weights, std::span<const u64> instructions);

}  // namespace cycleprof
