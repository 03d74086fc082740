#pragma once

#include <functional>

#include "query/targets.h"

namespace cycleprof {

struct AccessRow {
    HistoryEntry entry;
    const ObjectName& object;
    std::optional<u64> offset;  ///< In the variable or the heap block, if it is in one.
};

/// Hands over each selected load, store and atomic in the order of their commits: all of them, or
/// those of one target. The selection's `misses_only` holds, and its limit does not.
void list_accesses(Selection& selection, const Target* only,
                   const std::function<void(const AccessRow&)>& take);

/// Whether an access to this kind of object has an offset in it that means something.
bool has_offsets(ObjectKind kind);

}  // namespace cycleprof
