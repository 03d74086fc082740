#pragma once

#include <map>

#include "query/selection.h"

namespace cycleprof {

/// The cache lines on which some accesses had coherence fills.
class ContendedLines {
public:
    void add(const Index& index, const Event& event) {
        if (event.outcome.fill != Fill::coherence || !index.machine().l1d) return;
        fills_[{index.trace().threads[event.record.thread].address_space,
                event.record.address.value / index.machine().l1d->line_size}] +=
            event.charge.weight;
    }

    [[nodiscard]] bool is_empty() const { return fills_.empty(); }

    /// Scans for who uses which bytes of the `most` most contended ones, or of all for 0. That
    /// takes in all threads and objects, whichever are selected.
    [[nodiscard]] std::vector<SharedLine> examine(const Selection& selection, size_t most) const;

private:
    std::map<std::pair<u32, u64>, u64> fills_;  ///< By address space and line.
};

}  // namespace cycleprof
