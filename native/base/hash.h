#pragma once

#include <tsl/robin_map.h>

#include "base/types.h"

namespace cycleprof {

/// Spreads keys whose low bits repeat, as aligned addresses do.
struct IntegerHash {
    size_t operator()(u64 key) const {
        const u64 product = key * 0x9e3779b97f4a7c15;
        return product ^ (product >> 32);
    }
};

template <typename Value>
using IntegerMap = tsl::robin_map<u64, Value, IntegerHash>;

constexpr u64 pair_key(u32 high, u32 low) { return u64{high} << 32 | low; }

}  // namespace cycleprof
