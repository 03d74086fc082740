#pragma once

#include "query/selection.h"
#include "query/views/leaders.h"

namespace cycleprof {

/// Cuts `extent` units into parts whose sizes differ by at most one.
struct EvenParts {
    u64 extent = 1;
    u64 count = 1;

    EvenParts() = default;
    EvenParts(u64 units, u64 most) : extent(units), count(std::min(units, most)) {}

    [[nodiscard]] size_t part_of(u64 unit) const {
        return static_cast<size_t>(__uint128_t{std::min(unit, extent - 1)} * count / extent);
    }
    /// `part` may be `count`, which starts at the end.
    [[nodiscard]] u64 start_of(size_t part) const {
        return static_cast<u64>((__uint128_t{part} * extent + count - 1) / count);
    }
};

/// A selection's costs over time. Counts are in the part where their instruction commits, and a
/// stall is spread over the cycles that it lasted. The parts add up to the selection's totals.
struct Phases {
    Cycle first_cycle;
    EvenParts cycles;
    std::vector<Cost> parts;
    std::vector<Stretch> stretches;  ///< By the functions' own cycles.
};

Phases sum_phases(const Selection& selection, size_t most_parts);

}  // namespace cycleprof
