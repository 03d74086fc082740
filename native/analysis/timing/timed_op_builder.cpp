#include "analysis/timing/timed_op_builder.h"

namespace cycleprof {

/// A core that once saw a load pass a store makes it wait for that store from then on. The trace
/// shows such a pair whenever a store wakes another access.
u32 TimedOpBuilder::store_set_of(const Step& step) {
    if (step.op.access == Access::none) return no_id;
    const RecordIndex waker = step.index - u64{step.stages.woken_by};
    if (const Store& store = stores_[waker.value % stores_.size()]; store.index == waker) {
        const u32 set =
            store_sets_.try_emplace(store.op, static_cast<u32>(store_sets_.size())).first->second;
        store_sets_[step.record.op] = set;
    }
    if (step.op.access == Access::store)
        stores_[step.index.value % stores_.size()] = {step.index, step.record.op};
    const auto found = store_sets_.find(step.record.op);
    return found == store_sets_.end() ? no_id : found->second;
}

/// Where a trace marks its misses, a load's latency is the wait for its line alone, and its retries
/// are the wait for a cache that other misses keep busy.
void TimedOpBuilder::add_marked_miss(const Step& step, TimedOp& timed) {
    const Record& record = step.record;
    if (step.op.access == Access::store) {
        // Stores leave in order, so one that misses keeps those behind it too.
        if (record.supplier > Supplier::l1)
            stores_held_until_ = std::max(stores_held_until_, step.stages.retire);
        const bool lingers =
            stores_held_until_ > record.commit && step.stages.retire > record.commit;
        if (lingers) stores_drained_ = std::max(stores_drained_, step.stages.retire);
        if (lingers)
            timed.miss_cycles =
                static_cast<u32>(std::min<i64>(step.stages.retire - record.commit, 1 << 20));
        return;
    }
    timed.latency = 1 + (record.supplier == Supplier::store_queue ? 0 : machine_.hit_latency());
    timed.miss_cycles = std::min(record.latency + step.stages.retry_cycles, 1U << 20);
    timed.fills = true;
}

TimedOp TimedOpBuilder::as_run(const Step& step, std::span<const StaticOp* const> following) {
    const Stages& stages = step.stages;
    const Record& record = step.record;
    const bool executes = stages.execute != unknown_cycle && stages.complete >= stages.execute;
    const auto latency = static_cast<u32>(executes ? stages.complete - stages.execute : 0);
    const bool is_marked = record.supplier != Supplier::unstated;
    const u32 excess =
        step.outcome.missed && !is_marked
            ? machine_.access_latency(step.op.op_class, record.latency) - machine_.hit_latency()
            : 0;
    TimedOp timed{
        .op = step.op,
        .following = following,
        .address = record.address,
        .latency = latency - std::min(latency, excess),
        .fetch_stall = stages.fetch_stall,
        .store_set = store_set_of(step),
        .redirects = record.is(Record::mispredicted) || record.is(Record::order_violation)};
    // A barrier, or an op that the core serialises, shows by starting just as the last store
    // leaves.
    constexpr i64 soon = 8;
    timed.awaits_stores = stores_drained_ != unknown_cycle && stages.select >= stores_drained_ &&
                          stages.select <= stores_drained_ + soon &&
                          stages.fetch + 2 * soon < stores_drained_ &&
                          step.op.access != Access::store;
    if (is_marked) add_marked_miss(step, timed);
    if (is_marked || step.op.access != Access::load) return timed;
    timed.fills = step.outcome.fill != Fill::none;
    if (step.outcome.missed) {
        timed.miss_cycles = excess + stages.retry_cycles;
    } else if (timed.fills && machine_.levels.size() > 1) {
        // A load that is replayed until its line has come looks like a hit, though its first try
        // missed.
        timed.miss_cycles =
            std::min(stages.retry_cycles, machine_.levels[1].latency - machine_.hit_latency());
    }
    return timed;
}

}  // namespace cycleprof
