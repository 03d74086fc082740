#include <algorithm>
#include "query/whatif/trial.h"

namespace cycleprof {
namespace {

Plan with_warm_ups(const std::vector<size_t>& counted, size_t most_warming) {
    Plan plan;
    size_t next = 0;
    for (const size_t block : counted) {
        for (next = std::max(next, block - std::min(block, most_warming)); next < block; ++next)
            plan.steps.push_back({next, false});
        plan.steps.push_back({next++, true});
    }
    return plan;
}

}  // namespace

Plan whole_plan(const Selection& selection) {
    constexpr size_t most_warming = 64;
    return with_warm_ups(selection.blocks(), most_warming);
}

Plan bounded_plan(const Selection& selection) {
    constexpr size_t stretches = 8;
    constexpr size_t stretch_size = 4;
    Plan whole = whole_plan(selection);
    if (whole.steps.size() <= 2 * stretches * stretch_size) return whole;
    const std::vector<size_t> all = selection.blocks();
    if (all.size() <= stretches * stretch_size) return with_warm_ups(all, stretch_size);
    const Index& index = selection.index();
    const std::span<const Window> windows = index.trace().windows;
    std::vector<u64> weights_before{0};
    for (const size_t block : all)
        weights_before.push_back(
            weights_before.back() +
            windows[window_at(windows, index.records().blocks()[block].first_commit)].weight);
    std::vector<size_t> counted;
    for (size_t stretch = 0, end = 0; stretch < stretches; ++stretch) {
        // Each lies in the middle of the part that it stands for.
        const u64 middle = weights_before.back() * (2 * stretch + 1) / (2 * stretches);
        const auto found = static_cast<size_t>(std::ranges::lower_bound(weights_before, middle) -
                                               weights_before.begin());
        const size_t first = std::clamp(found - std::min(found, stretch_size / 2), end,
                                        all.size() - (stretches - stretch) * stretch_size);
        for (end = first; end < first + stretch_size; ++end) counted.push_back(all[end]);
    }
    Plan plan = with_warm_ups(counted, stretch_size);
    plan.is_even = true;
    return plan;
}

}  // namespace cycleprof
