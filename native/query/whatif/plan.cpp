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
    std::vector<size_t> counted;
    const size_t slack = all.size() - stretches * stretch_size;
    for (size_t stretch = 0; stretch < stretches; ++stretch) {
        // Each lies in the middle of the part that it stands for.
        const size_t first = stretch * stretch_size + slack * (2 * stretch + 1) / (2 * stretches);
        for (size_t at = first; at < first + stretch_size; ++at) counted.push_back(all[at]);
    }
    return with_warm_ups(counted, stretch_size);
}

}  // namespace cycleprof
