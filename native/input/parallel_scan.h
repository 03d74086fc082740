#pragma once

#include <functional>

#include "base/progress.h"
#include "input/text_input.h"

namespace cycleprof {

/// How a reader divides its work. Each chunk in flight has a slot, below `chunk_slots`, under
/// which the reader keeps what it scanned.
struct ChunkStages {
    /// Runs on any thread, for several chunks at once, and so knows nothing of other chunks.
    std::function<void(size_t slot, const TextChunk&)> scan;
    /// Runs on the calling thread, for one chunk after the other.
    std::function<void(size_t slot, const TextChunk&)> consume;
};

inline constexpr size_t chunk_slots = 12;

/// Takes all of `input` through `stages`. What they see does not depend on the number of threads.
void scan_in_parallel(TextInput& input, const ChunkStages& stages, Progress& progress);

}  // namespace cycleprof
