#pragma once

#include "query/why/jumps.h"

namespace cycleprof {

std::string to_json(const JumpReport& report, const Index& index);

}  // namespace cycleprof
