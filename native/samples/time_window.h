#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "base/types.h"

namespace cycleprof {

/// FROM..TO, such as "0.5..2" or "10ms..", in nanoseconds. Errors name `option`.
std::pair<std::optional<u64>, std::optional<u64>> parse_time_window(std::string_view option,
                                                                    std::string_view typed);

}  // namespace cycleprof
