#pragma once

#include <memory>
#include <vector>

#include "trace/machine.h"

namespace cycleprof {

/// Watches one cache's accesses, and names the addresses that it should fetch ahead of them.
class PrefetchEngine {
public:
    virtual ~PrefetchEngine() = default;

    /// Adds to `wanted`. `pc` tells the instructions apart, and is 0 for a fetch of code.
    virtual void observe(u64 pc, u64 address, bool missed, std::vector<u64>& wanted) = 0;
};

/// Null for a cache with no prefetcher.
std::unique_ptr<PrefetchEngine> make_prefetcher(const Cache& cache);

}  // namespace cycleprof
