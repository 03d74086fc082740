#pragma once

#include "base/types.h"

namespace cycleprof {

/// Why no instruction committed. Stored in the index: add at the end only.
enum class Cause : u8 { memory, branch, frontend, dependency, busy_unit, issue_width, other };
inline constexpr size_t cause_count = 7;

}  // namespace cycleprof
