#pragma once

#include <xxhash.h>

#include <string_view>

#include "base/types.h"

namespace cycleprof {

inline u64 checksum(std::string_view bytes, u64 seed = 0) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace cycleprof
