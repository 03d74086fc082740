#include "query/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace cycleprof {

Selection::Selection(const Profile& profile, const Options& options, Progress& progress)
    : profile_(profile), options_(options), progress_(progress) {
    const TraceInfo& trace = index().trace();
    if (options.from && options.to && *options.from > *options.to)
        fail("-cycles {}..{} runs backwards.", options.from->value, options.to->value);
    from_ = std::max(options.from.value_or(trace.first_cycle), trace.first_cycle);
    to_ = std::min(options.to.value_or(trace.last_cycle), trace.last_cycle);
    if (from_ > to_) {
        fail("Those cycles lie outside the trace, which covers {}..{}.", trace.first_cycle.value,
             trace.last_cycle.value);
    }
    if (!options.thread) return;
    const auto found = std::ranges::find(trace.threads, *options.thread, &ThreadInfo::id);
    if (found == trace.threads.end()) {
        std::vector<u32> ids(trace.threads.size());
        std::ranges::transform(trace.threads, ids.begin(), &ThreadInfo::id);
        fail("The trace has no thread {}, only {}.", *options.thread, fmt::join(ids, ", "));
    }
    if (trace.threads.size() > 1) thread_ = found - trace.threads.begin();
}

bool Selection::is_whole_run() const {
    return !thread_ && from_ == index().trace().first_cycle && to_ == index().trace().last_cycle;
}

bool Selection::read_next(size_t& number, const BlockFilter* filter, Block& block) {
    const std::span<const BlockEntry> blocks = index().records().blocks();
    for (; number < blocks.size(); ++number) {
        progress_.update("Scanning", number, blocks.size());
        if (blocks[number].last_commit < from_ || blocks[number].first_commit > to_) continue;
        if (filter != nullptr && !index().may_hold(number, *filter)) continue;
        index().read(number, Block::with_charges, block);
        for (size_t at = 0; at < block.size() && !profile_.user_ranges().empty(); ++at)
            if (block.records[at].is(Record::has_address))
                profile_.apply_user_ranges(block.records[at], block.touches[at]);
        return true;
    }
    return false;
}

const Totals& Selection::totals() {
    if (totals_) return *totals_;
    if (is_whole_run() && profile_.user_ranges().empty()) return totals_.emplace(index().totals());
    TotalsBuilder& summed = summed_.emplace(index().ops());
    scan(nullptr, [&](const Event& event) { summed.add(event.record, event.charge, event.touch); });
    return totals_.emplace(summed.totals());
}

u64 Selection::unattributed_cycles(size_t thread) const {
    const Cycle last_commit = index().analysis().threads[thread].last_commit;
    const Cycle last_charged = std::max(last_commit, from_ - 1);
    return has_thread(thread) && to_ > last_charged ? static_cast<u64>(to_ - last_charged) : 0;
}

Coverage Selection::coverage() {
    Coverage coverage{.first_cycle = from_, .last_cycle = to_, .is_whole_run = is_whole_run()};
    for (const Cost& cost : totals().ops) {
        coverage.ticks += cost.ticks();
        coverage.memory_cycles += cost.access.stall_cycles;
    }
    for (size_t thread = 0; thread < index().trace().threads.size(); ++thread)
        coverage.ticks += unattributed_cycles(thread) * ticks_per_cycle;
    return coverage;
}

}  // namespace cycleprof
