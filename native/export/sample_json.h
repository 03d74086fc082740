#pragma once

#include <string>

#include "samples/query/results.h"

namespace cycleprof {

std::string to_json(const SampleReport& report);
std::string to_json(const SampleSummary& summary);
std::string to_json(const SampleDiff& diff);

}  // namespace cycleprof
