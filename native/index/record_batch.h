#pragma once

#include "index/block.h"

namespace cycleprof {

/// A block's records with all that is derived for them, in the form that is quickest to scan.
/// Records share the charges that they have in common, and the empty outcome.
struct RecordBatch {
    RecordIndex first;
    std::vector<Record> records;
    std::vector<u16> charge_links;  ///< These three run parallel to `records`.
    std::vector<u16> outcome_links;
    std::vector<Transfer> transfers;
    std::vector<u16> accesses;  ///< The positions of the records that have an outcome.
    std::vector<Charge> charges;
    std::vector<AccessOutcome> outcomes;  ///< The first is the empty one.

    [[nodiscard]] size_t size() const { return records.size(); }
    [[nodiscard]] const Charge& charge(size_t at) const { return charges[charge_links[at]]; }
    [[nodiscard]] const AccessOutcome& outcome(size_t at) const {
        return outcomes[outcome_links[at]];
    }
};

}  // namespace cycleprof
