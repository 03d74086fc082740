#pragma once

#include <vector>

#include "index/totals.h"

namespace cycleprof {

inline Cost total_of(const Totals& totals) {
    Cost total;
    for (const Cost& cost : totals.threads) total += cost;
    return total;
}

/// A limit of 0 keeps all.
template <typename Row>
void keep_first(std::vector<Row>& rows, size_t limit) {
    if (limit != 0 && rows.size() > limit) rows.resize(limit);
}

}  // namespace cycleprof
