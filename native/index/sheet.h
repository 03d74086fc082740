#pragma once

#include "index/block.h"

namespace cycleprof {

/// A block's records with all that is derived for them, in the form that is quickest to scan. Most
/// records have one of a few plain charges and the empty touch, and share those.
struct Sheet {
    struct Link {
        u16 charge;
        u16 touch;  ///< 0 for the empty one.
    };

    RecordIndex first;
    std::vector<Record> records;
    std::vector<Link> links;
    std::vector<Transfer> transfers;
    std::vector<Charge> charges;
    std::vector<Touch> touches;

    [[nodiscard]] size_t size() const { return records.size(); }
    [[nodiscard]] const Charge& charge(size_t at) const { return charges[links[at].charge]; }
    [[nodiscard]] const Touch& touch(size_t at) const { return touches[links[at].touch]; }
};

}  // namespace cycleprof
