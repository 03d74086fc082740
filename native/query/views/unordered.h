#pragma once

#include "query/selection.h"

namespace cycleprof {

/// Calls `visit(worker, event)` for each selected record, on several threads and in no order.
template <typename Visit>
void scan_unordered(const Selection& selection, Visit visit) {
    const std::vector<size_t> blocks = selection.blocks();
    std::array<RecordBatch, most_workers> batches;
    in_parallel(blocks.size(), [&](size_t worker, size_t task) {
        if (worker == 0) selection.show_progress(blocks[task]);
        selection.stream(blocks[task], batches[worker], [&](const Event& event) {
            if (selection.contains(event)) visit(worker, event);
        });
    });
}

}  // namespace cycleprof
