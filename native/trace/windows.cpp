#include "trace/windows.h"

#include <algorithm>

namespace cycleprof {

size_t window_at(std::span<const Window> windows, Cycle cycle) {
    const auto found = std::ranges::lower_bound(windows, cycle, {}, &Window::last_cycle);
    return std::min(static_cast<size_t>(found - windows.begin()), windows.size() - 1);
}

u64 weighted_cycles(std::span<const Window> windows, Cycle first, Cycle last) {
    u64 sum = 0;
    for (const Window& window : windows) {
        const Cycle from = std::max(first, window.first_cycle);
        const Cycle to = std::min(last, window.last_cycle);
        if (from <= to) sum += (static_cast<u64>(to - from) + 1) * window.weight;
    }
    return sum;
}

}  // namespace cycleprof
