#include "state/registers.h"

namespace cycleprof {

std::optional<u64> stored_value(const StaticOp& op, const Values& values) {
    if (op.source_count < 2) return 0;
    return values.has_source(0) ? std::optional(values.sources[0]) : std::nullopt;
}

}  // namespace cycleprof
