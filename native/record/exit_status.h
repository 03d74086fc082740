#pragma once

#include <optional>

#include "index/index.h"
#include "isa/isa.h"

namespace cycleprof {

/// What the program passed to the exit call that ends its trace, if the trace shows it.
std::optional<int> exit_status_in(const Index& index, const Isa& isa);

}  // namespace cycleprof
