// A machine as a flat list of keys, such as `l2.size`. Settings, machine files and summaries all
// use these names. docs/machines.md says what each means.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "trace/machine.h"

namespace cycleprof {

/// Every key of the parts that it has, with its value, each part's together.
std::vector<std::pair<std::string, std::string>> keys_of(Machine machine);

/// Applies each "KEY=VALUE". A key of a part that the machine lacks adds that part. A cache keeps
/// its size when its ways or its lines change.
void apply_settings(Machine& machine, const std::vector<std::string>& settings);

/// Fails if settings have taken away a part that the model needs.
void require_whole(const Machine& machine);

/// The setting that makes "l1d", "l1i", "l2", "l3" or "branch" perfect.
std::string setting_for_perfect(std::string_view part);

}  // namespace cycleprof
