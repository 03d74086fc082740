#include "query/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "query/digests/segments.h"

namespace cycleprof {

Selection::Selection(const Profile& profile, const Options& options, Progress& progress)
    : profile_(profile), ops_(profile.index().ops()), options_(options), progress_(progress) {
    require_full_trace(index(), "This");
    if (!options.event.empty() || options.from_ns || options.to_ns)
        fail("An event or a time is for perf's samples. A trace has cycles.");
    const TraceInfo& trace = index().trace();
    if (options.from && options.to && *options.from > *options.to)
        fail("-cycles {}..{} runs backwards.", options.from->value, options.to->value);
    from_ = std::max(options.from.value_or(trace.first_cycle), trace.first_cycle);
    to_ = std::min(options.to.value_or(trace.last_cycle), trace.last_cycle);
    if (from_ > to_) {
        fail("Those cycles lie outside the trace, which covers {}..{}.", trace.first_cycle.value,
             trace.last_cycle.value);
    }
    if (options.misses_only) require(index().analysis().tells.misses, "cache misses");
    if (options.thread) choose_thread(*options.thread);
    const Region* focus = options.focus.get();
    if (focus == nullptr) return;
    if (focus->records) records_ = &*focus->records;
    from_ = std::max(from_, focus->from.value_or(from_));
    to_ = std::min(to_, focus->to.value_or(to_));
    if (from_ > to_ || (focus->thread && options.thread && focus->thread != options.thread))
        fail("That lies outside the focus, {}. prof-focus -off ends it.", focus->description);
    if (focus->thread) choose_thread(*focus->thread);
}

void Selection::choose_thread(u32 id) {
    const TraceInfo& trace = index().trace();
    const auto found = std::ranges::find(trace.threads, id, &ThreadInfo::id);
    if (found == trace.threads.end()) {
        std::vector<u32> ids(trace.threads.size());
        std::ranges::transform(trace.threads, ids.begin(), &ThreadInfo::id);
        fail("The trace has no thread {}, only {}.", id, fmt::join(ids, ", "));
    }
    if (trace.threads.size() > 1) thread_ = found - trace.threads.begin();
}

bool Selection::is_whole_run() const {
    return !thread_ && records_ == nullptr && from_ == index().trace().first_cycle &&
           to_ == index().trace().last_cycle;
}

std::vector<size_t> Selection::blocks() const {
    const std::span<const BlockEntry> all = index().records().blocks();
    std::vector<size_t> numbers;
    for (size_t number = 0; number < all.size(); ++number)
        if (all[number].last_commit >= from_ && all[number].first_commit <= to_ &&
            (records_ == nullptr || records_->has_any_in(number)))
            numbers.push_back(number);
    return numbers;
}

bool Selection::contains_all(const RecordBatch& batch) const {
    const BlockEntry& block = index().records().blocks()[batch.first.value / records_per_block];
    const auto is_timed = [](const Record& record) { return !record.is(Record::warm_up); };
    return records_ == nullptr && block.first_commit >= from_ && block.last_commit <= to_ &&
           ((index().trace().warm_up_instructions == 0 && !index().trace().traits.is_complete) ||
            std::ranges::all_of(batch.records, is_timed));
}

void Selection::show_progress(size_t block) const {
    progress_.update("Scanning", block, index().records().blocks().size());
}

void Selection::read(size_t number, unsigned parts, Block& block) const {
    index().read(number, parts, block);
    for (size_t at = 0; at < block.outcomes.size() && !profile_.user_ranges().empty(); ++at)
        if (block.records[at].is(Record::has_address))
            profile_.apply_user_ranges(block.records[at], block.outcomes[at]);
}

void Selection::read(size_t number, RecordBatch& batch) const {
    index().read(number, batch);
    if (profile_.user_ranges().empty()) return;
    for (const size_t at : batch.accesses)
        if (batch.records[at].is(Record::has_address))
            profile_.apply_user_ranges(batch.records[at], batch.outcomes[batch.outcome_links[at]]);
}

std::vector<size_t> Selection::passing(const std::vector<size_t>& numbers,
                                       const BlockFilter& filter) const {
    std::vector<size_t> passed;
    for (const size_t block : numbers)
        if (block < index().records().blocks().size() && index().may_hold(block, filter))
            passed.push_back(block);
    return passed;
}

const Totals& Selection::totals() {
    if (totals_) return *totals_;
    const bool has_ranges = !profile_.user_ranges().empty();
    const size_t thread_count = index().trace().threads.size();
    if (is_whole_run() && !has_ranges) return totals_.emplace(index().totals());
    TotalsBuilder& summed = summed_.emplace(ops_, thread_count);
    std::vector<size_t> numbers = blocks();
    if (records_ == nullptr && !has_ranges && !thread_) add_whole_segments(*this, numbers, summed);
    struct Part {
        TotalsBuilder totals;
        RecordBatch batch;
    };
    std::array<std::unique_ptr<Part>, most_workers> parts;
    in_parallel(numbers.size(), [&](size_t worker, size_t task) {
        if (worker == 0) show_progress(numbers[task]);
        if (!parts[worker])
            parts[worker] = std::make_unique<Part>(Part{TotalsBuilder(ops_, thread_count), {}});
        Part& part = *parts[worker];
        stream(numbers[task], part.batch, [&](const Event& event) {
            if (contains(event)) part.totals.add(event.record, event.charge, event.outcome);
        });
    });
    for (const auto& part : parts)
        if (part) summed.add(part->totals);
    return totals_.emplace(summed.totals());
}

u64 Selection::unattributed_cycles(size_t thread) const {
    if (!has_thread(thread) || records_ != nullptr) return 0;
    const auto selected = [&](Cycle first, Cycle last) {
        return weighted_cycles(index().trace().windows, std::max(first, from_),
                               std::min(last, to_));
    };
    const ThreadAnalysis& analysed = index().analysis().threads[thread];
    if (analysed.last_commit == unknown_cycle) return selected(from_, to_);
    u64 cycles = selected(from_, std::max(index().trace().threads[thread].first_cycle, from_) - 1) +
                 selected(analysed.last_commit + 1, to_);
    for (const Window& pause : analysed.pauses)
        cycles += selected(pause.first_cycle, pause.last_cycle);
    return cycles;
}

Coverage Selection::coverage() {
    Coverage coverage{.first_cycle = from_, .last_cycle = to_, .is_whole_run = is_whole_run()};
    if (options_.focus) coverage.focus = options_.focus->description;
    for (const Cost& cost : totals().threads) {
        coverage.ticks += cost.ticks();
        coverage.memory_cycles += cost.access.stall_cycles;
    }
    // One of several threads may wait for most of the run, which would dwarf every share.
    if (index().trace().threads.size() == 1)
        coverage.ticks += unattributed_cycles(0) * ticks_per_cycle;
    return coverage;
}

u64 Selection::elapsed_ticks() {
    if (records_ != nullptr || index().trace().threads.size() == 1) return coverage().ticks;
    if (thread_) return coverage().ticks + unattributed_cycles(*thread_) * ticks_per_cycle;
    return weighted_cycles(index().trace().windows, from_, to_) * ticks_per_cycle;
}

}  // namespace cycleprof
