#pragma once

#include "query/views/phases.h"

namespace cycleprof {

/// An object's accesses by address and time, from its first access to its last and from its lowest
/// to its highest.
struct AccessMap {
    struct Cell {
        u64 accesses = 0;
        u64 misses = 0;
    };

    /// Else the places are addresses, as for many heap blocks.
    bool has_offsets = false;
    u64 lowest = 0;
    u64 row_size = 1;  ///< In bytes.
    Cycle first_cycle;
    EvenParts cycles;
    /// For each row from the lowest, the lowest element that is touched in it; empty if none is.
    std::vector<std::string> elements;
    std::vector<Cell> cells;         ///< Row by row.
    std::vector<Stretch> stretches;  ///< By the functions' accesses.
};

struct ObjectReport {
    VarReport report;
    AccessMap map;
    /// Of a few hundred accesses, from where most loads miss. A small `map` needs none.
    std::optional<AccessMap> close_up;
};

/// Of the `needed` objects, and then of those that stall most. Namesakes are one object.
std::vector<ObjectReport> report_objects(Selection& selection, size_t most,
                                         std::span<const ObjectId> needed);

}  // namespace cycleprof
