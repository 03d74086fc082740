#include "readers/gem5/clock.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace cycleprof::gem5 {

void ClockFinder::add(std::span<const Tick> ticks) {
    constexpr size_t enough = 1 << 14;
    if (ops_.size() == enough) return;
    std::vector<Tick>& own = ops_.emplace_back(ticks.begin(), ticks.end());
    std::erase(own, 0);
    if (own.empty()) ops_.pop_back();
}

size_t ClockFinder::ops_off(Tick period) const {
    std::map<Tick, size_t> by_phase;
    size_t most = 0;
    for (const std::vector<Tick>& ticks : ops_)
        if (std::ranges::all_of(ticks, [&](Tick it) { return it % period == ticks[0] % period; }))
            most = std::max(most, ++by_phase[ticks[0] % period]);
    return ops_.size() - most;
}

Tick ClockFinder::period() const {
    // Each few ops suggest the common divisor of their ticks.
    constexpr size_t together = 4;
    std::map<Tick, size_t, std::greater<>> suggested;
    Tick of_all = 0;
    for (size_t first = 0; first < ops_.size(); ++first) {
        Tick divisor = 0;
        for (size_t at = first; at < std::min(first + together, ops_.size()); ++at)
            for (const Tick tick : ops_[at])
                divisor = std::gcd(divisor,
                                   std::max(tick, ops_[first][0]) - std::min(tick, ops_[first][0]));
        ++suggested[divisor];
        of_all = std::gcd(of_all, divisor);
    }
    const size_t odd_ops = ops_.size() < 2 * together ? 0 : 1 + ops_.size() / 1000;
    for (const auto& [period, count] : suggested)
        if (period > of_all && count * 4 > ops_.size() && ops_off(period) <= odd_ops) return period;
    return of_all;
}

}  // namespace cycleprof::gem5
