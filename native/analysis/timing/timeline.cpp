#include "analysis/timing/timeline.h"

namespace cycleprof {
namespace {

/// No instruction set that we read has a longer instruction, so a longer step is a taken branch.
constexpr u64 longest_instruction = 4;
constexpr u32 longest_unit_occupancy = 256;

u64 word_of(Address address) { return address.value / 8; }

}  // namespace

Timeline::Timeline(const Core& core)
    : core_(core),
      front_depth_(core.fetch_latency + core.rename_latency),
      reorder_buffer_(core.reorder_buffer),
      load_queue_(core.load_queue),
      store_queue_(core.store_queue) {
    for (const Scheduler& scheduler : core.schedulers)
        queues_.push_back({scheduler, Entries(scheduler.window), Ports(scheduler.issue_width)});
    // Unit 0 takes the classes that the description leaves out, and limits nothing.
    units_.push_back({Ports(no_id), true, 0});
    for (const ExecutionUnit& unit : core.units) {
        for (const OpClass op_class : unit.classes)
            unit_of_class_[static_cast<size_t>(op_class)] = static_cast<u32>(units_.size());
        units_.push_back({Ports(unit.ports), unit.pipelined, unit.scheduler});
    }
}

inline void Timeline::fetch(const TimedOp& timed, Timing& timing) {
    const StaticOp& op = timed.op;
    if (op.micro_op != 0) return;
    const bool breaks_off =
        core_.fetch_line_size != 0 && (op.pc - last_pc_ - 1 >= longest_instruction ||
                                       (op.pc.value ^ last_pc_.value) >= core_.fetch_line_size);
    last_pc_ = op.pc;
    i64 at = fetch_ + (breaks_off || fetched_together_ == core_.fetch_width ? 1 : 0);
    timing.limit = Cause::frontend;
    const auto wait_until = [&](i64 cycle, Cause cause) {
        if (cycle <= at) return;
        at = cycle;
        timing.limit = cause;
    };
    wait_until(reorder_buffer_.available(), last_limit_);
    wait_until(fetch_resumes_, Cause::other);
    if (op.op_class == OpClass::system)
        wait_until(commit_ + core_.retire_latency + 1, Cause::other);
    wait_until(at + timed.fetch_stall, Cause::frontend);
    fetched_together_ = at == fetch_ ? fetched_together_ + 1 : 1;
    fetch_ = at;
}

inline i64 Timeline::dispatch(const StaticOp& op, const Queue* queue, Timing& timing) {
    i64 at = fetch_ + front_depth_;
    if (op.access == Access::load)
        at = std::max(at, load_queue_.available() + core_.rename_latency);
    if (op.access == Access::store)
        at = std::max(at, store_queue_.available() + core_.rename_latency);
    if (queue != nullptr) at = std::max(at, queue->window.available());
    if (at > fetch_ + front_depth_) {
        // The stages before dispatch stand still with it.
        fetch_ = at - front_depth_;
        timing.limit = queue == nullptr ? last_limit_ : queue->limit;
    }
    return at;
}

inline i64 Timeline::operands_ready(const TimedOp& timed) const {
    i64 ready = 0;
    for (size_t slot = 0; slot < timed.op.source_count; ++slot)
        ready = std::max(ready, register_ready_[timed.op.sources[slot]]);
    if (timed.op.access == Access::load) {
        const StoreSlot& store = stores_[word_of(timed.address) % stores_.size()];
        if (store.word == word_of(timed.address)) ready = std::max(ready, store.ready);
    }
    if (timed.waits_for != 0 && timed.waits_for < recent_ready_.size())
        ready = std::max(ready, recent_ready_[(count_ - timed.waits_for) % recent_ready_.size()]);
    return ready;
}

inline i64 Timeline::select(i64 ready, u32 latency, Unit& unit, Timing& timing) {
    Queue& queue = queues_[unit.scheduler];
    const i64 occupancy = unit.pipelined ? 1 : std::clamp(latency, 1U, longest_unit_occupancy);
    for (i64 at = ready;; ++at) {
        if (!queue.width.is_free(at)) {
            ++timing.width_wait;
            continue;
        }
        const i64 start = at + queue.size.issue_latency;
        i64 free = 0;
        while (free < occupancy && unit.ports.is_free(start + free)) ++free;
        if (free < occupancy) {
            timing.unit_wait += static_cast<u32>(free) + 1;
            at += free;
            continue;
        }
        queue.width.take(at);
        for (i64 cycle = start; cycle < start + occupancy; ++cycle) unit.ports.take(cycle);
        return at;
    }
}

inline void Timeline::publish(const TimedOp& timed, i64 ready) {
    for (size_t slot = 0; slot < timed.op.result_count; ++slot)
        register_ready_[timed.op.results[slot]] = ready;
    if (timed.op.access == Access::store)
        stores_[word_of(timed.address) % stores_.size()] = {word_of(timed.address), ready};
    recent_ready_[count_++ % recent_ready_.size()] = ready;
}

inline i64 Timeline::commit(i64 earliest, Unit* store_unit) {
    i64 at = std::max(earliest, commit_ + (committed_together_ == core_.commit_width ? 1 : 0));
    if (store_unit != nullptr) {
        while (!store_unit->ports.is_free(at)) ++at;
        store_unit->ports.take(at);
    }
    committed_together_ = at == commit_ ? committed_together_ + 1 : 1;
    return commit_ = at;
}

Timing Timeline::run(const TimedOp& timed) {
    const StaticOp& op = timed.op;
    Timing timing;
    fetch(timed, timing);
    if (op.op_class == OpClass::nop) {
        publish(timed, 0);
        timing.commit = commit(dispatch(op, nullptr, timing) - core_.rename_latency + 1, nullptr);
        reorder_buffer_.hold_until(timing.commit + core_.retire_latency);
        return timing;
    }
    Unit& unit = units_[unit_of_class_[static_cast<size_t>(op.op_class)]];
    Queue& queue = queues_[unit.scheduler];
    i64 ready = dispatch(op, &queue, timing) + core_.dispatch_latency;
    if (const i64 operands = operands_ready(timed); operands > ready) {
        ready = operands;
        timing.limit = Cause::dependency;
    }
    const i64 selected = select(ready, timed.latency, unit, timing);
    const i64 complete = selected + queue.size.issue_latency + timed.latency;
    publish(timed, timed.misses ? complete : selected + timed.latency);

    const bool needs_port = op.access == Access::store && core_.stores_commit_through_port;
    timing.commit = commit(complete + queue.size.commit_latency, needs_port ? &unit : nullptr);
    const i64 retire = timing.commit + core_.retire_latency;
    reorder_buffer_.hold_until(retire);
    if (op.access == Access::load) load_queue_.hold_until(retire);
    if (op.access == Access::store) store_queue_.hold_until(retire);
    queue.window.hold_until(core_.window_release == WindowRelease::on_select     ? selected + 1
                            : core_.window_release == WindowRelease::on_complete ? complete
                                                                                 : retire);
    if (timed.redirects) fetch_resumes_ = complete + core_.redirect_latency;
    if (op.op_class == OpClass::system) fetch_resumes_ = retire + 1;
    last_limit_ = queue.limit = timing.unit_wait > 0    ? Cause::busy_unit
                                : timing.width_wait > 0 ? Cause::issue_width
                                                        : Cause::dependency;
    return timing;
}

}  // namespace cycleprof
