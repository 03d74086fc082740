#pragma once

#include "indexer/indexer.h"

namespace cycleprof {

/// Makes one run of slices of one program on one machine, and writes it to `request.output`. Each
/// slice becomes a window, whose instructions have its weight's share of all.
OpenedIndex combine(std::span<const Index* const> slices, std::span<const double> weights,
                    IndexRequest request, Progress& progress);

}  // namespace cycleprof
