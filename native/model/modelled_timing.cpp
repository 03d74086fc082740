#include "model/modelled_timing.h"

#include <algorithm>

#include <cmath>
#include "base/worker.h"

namespace cycleprof {
namespace {

/// That of an index's blocks, so that the model does the same when it runs on those.
constexpr size_t batch_size = 16384;
/// Past this many, a window is joined to the last one of its sample.
constexpr size_t most_windows = 1000;
/// A shorter wait for another thread is a stall, and a longer one is no cost of any code.
constexpr i64 shortest_idleness = 1000;

/// Twice the standard error of the total. Each sample stands alone for its stretch, so the spread
/// within a stretch is taken from the differences between neighbours. Sample 0 is no estimate.
u64 sampling_error(std::span<const Window> windows, std::span<const u32> samples) {
    std::vector<std::pair<double, double>> cycles_and_weights;
    for (size_t at = 0; at < windows.size(); ++at) {
        if (samples[at] == 0) continue;
        if (at == 0 || samples[at] != samples[at - 1])
            cycles_and_weights.emplace_back(0, windows[at].weight);
        cycles_and_weights.back().first +=
            static_cast<double>(windows[at].last_cycle - windows[at].first_cycle + 1);
    }
    double variance = 0;
    for (size_t at = 0; at < cycles_and_weights.size(); ++at) {
        const auto [cycles, weight] = cycles_and_weights[at];
        const double neighbour = at != 0                         ? cycles_and_weights[at - 1].first
                                 : cycles_and_weights.size() > 1 ? cycles_and_weights[1].first
                                                                 : 0;
        variance += weight * (weight - 1) * (cycles - neighbour) * (cycles - neighbour) / 2;
    }
    return static_cast<u64>(2 * std::sqrt(variance));
}

}  // namespace

ModelledTiming::ModelledTiming(const Machine& machine, RecordSink& sink, const Traits& traits)
    : machine_(machine),
      sink_(sink),
      simulator_(machine, {.traits = traits}, Simulator::Mispredicts::own) {}

void ModelledTiming::define(const StaticOp& op) {
    op_places_.push_back(&ops_.emplace_back(op));
    sink_.define(op);
}

void ModelledTiming::add_interlude(Interlude&& interlude) {
    filling_.interludes.emplace_back(std::move(interlude)).before =
        static_cast<u32>(filling_.records.size());
}

void ModelledTiming::append(const Record& record, const Stages& /*stages*/, const Values& values) {
    filling_.records.push_back(record);
    filling_.ops.push_back(op_places_[record.op]);
    filling_.values.push_back(values);
    if (filling_.records.size() == batch_size) hand_over();
}

/// A batch waits until the next has been timed, which may show that it ended in a mispredict.
void ModelledTiming::hand_over() {
    if (outcome_.valid()) outcome_.get();
    std::swap(passing_, timed_);
    std::swap(timed_, timing_);
    std::swap(timing_, filling_);
    auto task = std::make_shared<std::packaged_task<void()>>([this] { time(timing_, timed_); });
    outcome_ = task->get_future();
    worker_ = start_worker([task] { (*task)(); });
    pass_on(passing_);
}

void ModelledTiming::pass_on(Batch& batch) {
    auto interlude = batch.interludes.begin();
    for (size_t at = 0; at < batch.records.size(); ++at) {
        for (; interlude != batch.interludes.end() && interlude->before == at; ++interlude)
            sink_.add_interlude(std::move(*interlude));
        sink_.append(batch.records[at], batch.stages[at], batch.values[at]);
    }
    batch.new_threads.clear();
    batch.records.clear();
    batch.ops.clear();
    batch.values.clear();
    batch.interludes.clear();
}

void ModelledTiming::open_window(u32 sample) {
    const i64 start = last_commit_ + 1;
    if (windows_.size() >= most_windows && samples_.back() == sample) {
        floor_ = windows_.back().last_cycle + 1;
        lead_ = start - floor_.value;
        return;
    }
    floor_ = {start - lead_};
    if (!windows_.empty()) floor_ = std::max(floor_, windows_.back().last_cycle + 1);
    windows_.push_back({floor_, floor_});
    samples_.push_back(sample);
}

inline Supplier ModelledTiming::supplier_of(const SimulatedOp& result, const OpTimes& times) const {
    const Misses misses = result.misses;
    if (times.is_from_other_core) return Supplier::other_cache;
    if (!misses.has(Misses::l1))
        return result.was_late && !misses.has(Misses::tlb) ? Supplier::in_flight : Supplier::l1;
    if (!misses.has(Misses::l2)) return machine_.l2 ? Supplier::l2 : Supplier::memory;
    return machine_.l3 && !misses.has(Misses::l3) ? Supplier::l3 : Supplier::memory;
}

inline void ModelledTiming::set_times(Batch& batch, size_t at) {
    Record& record = batch.records[at];
    const StaticOp& op = *batch.ops[at];
    const OpTimes& times = times_[at];
    const OpTiming& timing = times.timing;
    const Core& core = *machine_.core;
    Thread& thread = threads_[record.thread];
    const auto cycle = [&](i64 time) { return Cycle{time - lead_}; };

    record.commit = std::max(cycle(timing.commit), floor_);
    windows_.back().last_cycle = std::max(windows_.back().last_cycle, record.commit);
    Stages& stages = batch.stages[at] = {.fetch = cycle(times.fetch),
                                         .retire = record.commit + core.retire_latency,
                                         .fetch_stall = times.fetch_stall};
    if (timing.selected >= 0) {
        stages.rename = stages.fetch + core.fetch_latency;
        stages.dispatch = stages.rename + core.rename_latency;
        stages.select = cycle(timing.selected);
        stages.execute = cycle(timing.start);
        stages.complete = cycle(timing.complete);
        Producer last{.complete = stages.dispatch.value + lead_ + core.dispatch_latency};
        for (size_t slot = 0; slot < op.source_count; ++slot)
            if (thread.producers[op.sources[slot]].complete > last.complete)
                last = thread.producers[op.sources[slot]];
        if (last.record != 0) stages.woken_by = static_cast<u32>(count_ - last.record);
    }
    for (size_t slot = 0; slot + (op.steps_stack ? 1 : 0) < op.result_count; ++slot)
        thread.producers[op.results[slot]] = {count_, timing.selected < 0 ? -1 : timing.complete};

    if (op.access != Access::none) record.supplier = supplier_of(results_[at], times);
    if (op.access == Access::load)
        record.latency = static_cast<u32>(timing.complete - timing.start);
    const bool is_new = !std::exchange(thread.was_timed, true);
    const bool has_idled = std::exchange(thread.idle_cycles, 0) >= shortest_idleness;
    if (threads_.size() > 1 && (is_new || has_idled)) record.set(Record::was_idle);
    if (thread.first_cycle == unknown_cycle)
        thread.first_cycle = record.is(Record::was_idle) ? std::max(stages.fetch, floor_) : floor_;
}

void ModelledTiming::note_window_start(std::span<const Interlude> interludes) {
    for (const Interlude& it : interludes)
        if (const auto* start = it.as<StartWindow>()) next_window_ = start->sample;
}

void ModelledTiming::time(Batch& batch, Batch& previous) {
    for (const ThreadInfo& thread : batch.new_threads) {
        simulator_.add_thread(thread);
        threads_.emplace_back();
    }
    simulator_.run({.records = batch.records, .ops = batch.ops, .interludes = batch.interludes},
                   results_, &times_);
    batch.stages.resize(batch.records.size());
    const u64 first = count_ + 1;
    for (size_t at = 0; at < batch.records.size(); ++at) {
        Record& record = batch.records[at];
        Thread& thread = threads_[record.thread];
        ++count_;
        if (record.is(Record::after_interlude))
            note_window_start(interludes_before(batch.interludes, at));
        if (const u64 branch = thread.last_branch + previous.records.size();
            results_[at].follows_mispredict && branch >= first)
            (thread.last_branch >= first ? batch.records[thread.last_branch - first]
                                         : previous.records[branch - first])
                .set(Record::mispredicted);
        if (batch.ops[at]->access == Access::load) record.set(Record::has_latency);

        if (!record.is(Record::glimpsed)) thread.idle_cycles += times_[at].idle_cycles;
        if (record.is(Record::warm_up)) {
            batch.stages[at] = {};
            record.commit = windows_.empty() ? Cycle{} : windows_.back().last_cycle;
            if (record.is(Record::glimpsed)) continue;
            thread.was_timed = false;
        } else {
            if (next_window_) open_window(*std::exchange(next_window_, std::nullopt));
            set_times(batch, at);
        }
        if (is_branch(*batch.ops[at])) thread.last_branch = count_;
        last_commit_ = std::max(last_commit_, times_[at].timing.commit);
    }
}

void ModelledTiming::finish(std::span<const u32> weights, TraceInfo& trace) {
    for (int round = 0; round < 3; ++round) hand_over();
    outcome_.get();
    for (size_t at = 0; at < windows_.size(); ++at)
        windows_[at].weight = std::max(weights[samples_[at]], 1U);
    trace.cycles_error = sampling_error(windows_, samples_);
    trace.windows = windows_;
    if (windows_.empty()) return;
    trace.first_cycle = windows_.front().first_cycle;
    trace.last_cycle = windows_.back().last_cycle;
    for (size_t at = 0; at < threads_.size(); ++at)
        trace.threads[at].first_cycle = threads_[at].first_cycle;
    trace.counts_flushes = false;
    trace.tells.wrong_paths = {false, "the model keeps none"};
}

}  // namespace cycleprof
