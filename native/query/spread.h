#pragma once

#include <map>
#include <optional>

#include "base/hash.h"

namespace cycleprof {

struct Spread {
    u64 count = 0;
    u64 least = 0;
    u64 median = 0;  ///< Of an even count, the mean of the middle two.
    u64 mean = 0;
    u64 most = 0;

    template <typename Archive>
    void archive(Archive& members) {
        members(count, least, median, mean, most);
    }
};

/// Its memory grows with the distinct values, not with their number.
class SpreadGatherer {
public:
    void add(u64 value) { ++counts_[value]; }

    /// Takes back one value that was added.
    void remove(u64 value) {
        if (--counts_[value] == 0) counts_.erase(value);
    }

    [[nodiscard]] std::optional<Spread> spread() const {
        if (counts_.empty()) return std::nullopt;
        const std::map<u64, u64> sorted(counts_.begin(), counts_.end());
        Spread spread{.least = sorted.begin()->first, .most = sorted.rbegin()->first};
        for (const auto& [value, count] : sorted) {
            spread.count += count;
            spread.mean += value * count;
        }
        spread.mean /= spread.count;
        u64 before = 0;
        for (const auto& [value, count] : sorted) {
            for (const u64 middle : {(spread.count - 1) / 2, spread.count / 2})
                spread.median += middle - before < count ? value : 0;
            before += count;
        }
        spread.median /= 2;
        return spread;
    }

private:
    IntegerMap<u64> counts_;
};

}  // namespace cycleprof
