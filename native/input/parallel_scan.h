#pragma once

#include <functional>

#include "base/progress.h"
#include "base/worker.h"
#include "input/text_input.h"

namespace cycleprof {

/// How a reader divides its work. The stages run on worker threads. Each worker has a slot, below
/// `most_workers`, under which the reader keeps what it scanned.
struct ChunkStages {
    /// Runs for several chunks at once, and so knows nothing of other chunks.
    std::function<void(size_t slot, const TextChunk&)> scan;
    /// Runs for one chunk after the other.
    std::function<void(size_t slot, const TextChunk&)> consume;
    /// Runs after each `consume`, while another worker has its turn.
    std::function<void()> catch_up = [] {};
};

/// Takes all of `input` through `stages`. What they see does not depend on the number of threads.
void scan_in_parallel(TextInput& input, const ChunkStages& stages, Progress& progress);

}  // namespace cycleprof
