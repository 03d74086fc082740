#pragma once

#include "base/types.h"

namespace cycleprof {

/// What an access met in a modelled machine. Stored in the index: add at the end only.
struct Misses {
    enum Kind : u8 { l1 = 1, l2 = 2, l3 = 4, tlb = 8 };
    static constexpr unsigned bits = 4;

    u8 kinds = 0;

    [[nodiscard]] bool has(Kind kind) const { return (kinds & kind) != 0; }
    friend bool operator==(const Misses&, const Misses&) = default;
};

}  // namespace cycleprof
