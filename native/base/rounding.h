#pragma once

#include "base/types.h"

namespace cycleprof {

constexpr u64 divide_up(u64 dividend, u64 divisor) {
    return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

constexpr u64 round_up(u64 size, u64 unit) { return divide_up(size, unit) * unit; }

}  // namespace cycleprof
