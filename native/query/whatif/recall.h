// A trial passes over most blocks of a long run, but needs what they left in the large caches.
#pragma once

#include "index/index.h"

namespace cycleprof {

/// Puts the lines that the blocks from `first` up to `number` used before `block`, which is that
/// one.
void recall_lines(const Index& index, size_t first, size_t number, Block& block);

}  // namespace cycleprof
