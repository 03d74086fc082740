#pragma once

#include <vector>

#include "index/heap_events.h"

namespace cycleprof {

/// The births and releases of blocks that are not yet written to the index.
struct HeapLog {
    RecordIndex now;
    std::vector<HeapEvent> events;
};

}  // namespace cycleprof
