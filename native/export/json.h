#pragma once

#include <string>
#include <vector>

#include "query/results.h"
#include "query/targets.h"

namespace cycleprof {

/// Each result as one line of JSON, with the keys of docs/commands.md. `index` tells which
/// figures are unknown, and those are null.
std::string to_json(const Summary& summary, const Index& index);
std::string to_json(const Top& top, const Index& index);
std::string to_json(const LineReport& report, const Index& index);
std::string to_json(const VarReport& report, const Index& index);
std::string to_json(const StopReport& report, const Index& index);
std::string to_json(const Pipeline& pipeline, const Index& index);
std::string to_json(const std::vector<Candidate>& candidates);

/// In quotes.
std::string json_string(const std::string& text);

}  // namespace cycleprof
