#pragma once

#include <map>

#include "base/types.h"

namespace cycleprof {

/// A value for some addresses. A later range takes the place of whatever it overlaps.
template <typename Value>
class RangeMap {
public:
    void assign(AddressRange range, const Value& value) {
        erase(range);
        if (range.size != 0) pieces_.emplace(range.start, Piece{range.end(), value});
    }

    void erase(AddressRange range) {
        cut_at(range.start);
        cut_at(range.end());
        pieces_.erase(pieces_.lower_bound(range.start), pieces_.lower_bound(range.end()));
    }

    /// Calls `visit(piece, value)` for each piece that overlaps `range`, in their order.
    template <typename Visit>
    void for_each_in(AddressRange range, Visit visit) const {
        auto at = pieces_.upper_bound(range.start);
        if (at != pieces_.begin() && std::prev(at)->second.end > range.start) --at;
        for (; at != pieces_.end() && at->first < range.end(); ++at)
            visit(AddressRange{at->first, at->second.end - at->first}, at->second.value);
    }

private:
    struct Piece {
        Address end;
        Value value;
    };

    void cut_at(Address address) {
        const auto after = pieces_.lower_bound(address);
        if (after == pieces_.begin()) return;
        Piece& before = std::prev(after)->second;
        if (before.end <= address) return;
        pieces_.emplace_hint(after, address, before);
        before.end = address;
    }

    std::map<Address, Piece> pieces_;
};

}  // namespace cycleprof
