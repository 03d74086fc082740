#include "analysis/timing/timeline.h"

#include <utility>

#include "base/hash.h"

namespace cycleprof {
namespace {

/// Of an instruction whose op does not give it. A longer step is a taken branch.
constexpr u64 usual_length = 4;
constexpr u32 usual_line_size = 64;
constexpr u32 longest_unit_occupancy = 256;

u64 word_of(Address address) { return address.value / 8; }

}  // namespace

Timeline::Timeline(const Machine& machine)
    : machine_(machine),
      core_(machine.core.value()),
      front_depth_(core_.fetch_latency + core_.rename_latency),
      reorder_buffer_(core_.reorder_buffer),
      load_queue_(core_.load_queue),
      store_queue_(core_.store_queue),
      spare_registers_{Entries(core_.spare_registers[0]), Entries(core_.spare_registers[1])} {
    for (const Scheduler& scheduler : core_.schedulers)
        queues_.push_back({scheduler, Entries(scheduler.window), Ports(scheduler.issue_width)});
    // Unit 0 takes the classes that the description leaves out, and limits nothing.
    units_.push_back({Ports(no_id), true, 0});
    for (const ExecutionUnit& unit : core_.units) {
        for (const OpClass op_class : unit.classes)
            unit_of_class_[static_cast<size_t>(op_class)] = static_cast<u32>(units_.size());
        units_.push_back({Ports(unit.ports), unit.pipelined, unit.scheduler});
    }
}

inline bool Timeline::breaks_group(const StaticOp& from, const StaticOp& to) const {
    if (core_.fetch_line_size == 0 || (to.micro_op != 0 && to.length != 0)) return false;
    return to.pc - from.pc - 1 >= (from.length == 0 ? usual_length : from.length) ||
           (to.pc.value ^ from.pc.value) >= core_.fetch_line_size;
}

inline Timeline::Unit& Timeline::unit_of(const StaticOp& op) {
    return units_[unit_of_class_[static_cast<size_t>(op.op_class)]];
}

inline void Timeline::fetch(const TimedOp& timed) {
    const StaticOp& op = timed.op;
    // Onikiri fetches instructions, and gem5 micro-ops.
    if (op.micro_op != 0 && op.length == 0) return;
    const bool is_full = fetched_together_ >= core_.fetch_width;
    i64 at = fetch_ + (is_full || last_op_ == nullptr || breaks_group(*last_op_, op) ? 1 : 0);
    last_op_ = &op;
    if (at != fetch_) front_limit_ = Cause::frontend;
    const auto wait_until = [&](i64 cycle, Cause cause) {
        if (cycle <= at) return;
        at = cycle;
        front_limit_ = cause;
    };
    wait_until(reorder_buffer_.available(), last_limit_);
    wait_until(fetch_resumes_, Cause::other);
    if (op.op_class == OpClass::system)
        wait_until(commit_ + core_.retire_latency + 1, Cause::other);
    wait_until(at + timed.fetch_stall, Cause::frontend);
    fetched_together_ = at == fetch_ ? fetched_together_ + 1 : 1;
    fetch_ = at;
    if (fetched_together_ == 1) dispatch_group(timed);
}

inline void Timeline::hold_front_until(i64 dispatch, Cause cause) {
    if (dispatch <= fetch_ + front_depth_) return;
    fetch_ = dispatch - front_depth_;
    front_limit_ = cause;
}

/// Ops that are fetched together are dispatched together, when there is room for all of them.
inline void Timeline::dispatch_group(const TimedOp& first) {
    for (Queue& queue : queues_) queue.wanted = 0;
    const StaticOp* op = &first.op;
    for (size_t next = 0;; ++next) {
        Queue& queue = queues_[unit_of(*op).scheduler];
        if (op->op_class != OpClass::nop && queue.wanted < queue.size.window)
            hold_front_until(queue.window.available(queue.wanted++), queue.limit);
        if (next == first.following.size() || next + 1 == core_.fetch_width ||
            breaks_group(*op, *first.following[next]))
            return;
        op = first.following[next];
    }
}

inline i64 Timeline::operands_ready(const TimedOp& timed, i64 dispatched) {
    i64 ready = timed.awaits_stores ? std::max(dispatched, stores_drained_) : dispatched;
    for (size_t slot = 0; slot < timed.op.source_count; ++slot)
        ready = std::max(ready, register_ready_[timed.op.sources[slot]]);
    if (timed.op.access == Access::none) return ready;
    bool& has_passed = has_passed_a_store_[timed.op.pc.value / 2 % has_passed_a_store_.size()];
    const Arrival& store = stored_words_[word_of(timed.address) % stored_words_.size()];
    if (timed.op.access == Access::load && store.key == word_of(timed.address) &&
        store.cycle > ready) {
        has_passed = true;
        ready = store.cycle;
    }
    if (timed.store_set == no_id) return ready;
    StoreSet& set = store_sets_[timed.store_set % store_sets_.size()];
    set.is_trained |= has_passed || !timed.retrains;
    return set.is_trained ? std::max(ready, set.ready) : ready;
}

inline i64 Timeline::select(i64 ready, u32 latency, Unit& unit, OpTiming& timing) {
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
        stored_words_[word_of(timed.address) % stored_words_.size()] = {word_of(timed.address),
                                                                        ready};
    if (timed.op.access == Access::store && timed.store_set != no_id)
        store_sets_[timed.store_set % store_sets_.size()].ready = ready;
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

/// When a try that starts at `start` has its result.
inline i64 Timeline::data_arrives(const TimedOp& timed, i64 start, bool is_first_try) {
    const i64 hit = start + timed.latency;
    if (timed.miss_cycles == 0 || timed.op.access == Access::store) return hit;
    const u64 line =
        timed.address.value / (machine_.l1d ? machine_.l1d->line_size : usual_line_size);
    Arrival& arrival = lines_on_their_way_[IntegerHash()(line) % lines_on_their_way_.size()];
    if (is_first_try && (timed.fills || arrival.key != line))
        arrival = {line, hit + timed.miss_cycles};
    return std::max(hit, arrival.cycle);
}

inline i64 Timeline::first_replay(i64 from, i64 until) const {
    for (until = std::min(until, last_replay_ + 1); from < until; ++from)
        if (!replays_.is_free(from)) return from;
    return -1;
}

/// A load that turns out to miss makes the core select again the younger ops that are under way.
inline Timeline::Issue Timeline::execute(const TimedOp& timed, i64 ready, Unit& unit,
                                         OpTiming& timing) {
    const i64 issue_latency = queues_[unit.scheduler].size.issue_latency;
    if (last_replay_ < ready && (timed.miss_cycles == 0 || timed.op.access == Access::store)) {
        const i64 selected = select(ready, timed.latency, unit, timing);
        return {selected, selected + issue_latency + timed.latency, false};
    }
    std::array<i64, 8> own_replays{};
    size_t own_count = 0;
    for (bool has_started = false;;) {
        const i64 selected = select(ready, timed.latency, unit, timing);
        const i64 start = selected + issue_latency;
        i64 replay = first_replay(selected, start + 1);
        if (replay < 0) {
            const i64 complete = data_arrives(timed, start, !std::exchange(has_started, true));
            replay = first_replay(start + 1, complete);
            for (const MemoryLevel& level : machine_.levels) {
                const i64 due = start + timed.latency + level.latency - machine_.hit_latency() - 1;
                if (due + 1 >= complete || (replay >= 0 && due >= replay) ||
                    own_count == own_replays.size())
                    break;
                own_replays[own_count++] = due;
            }
            if (replay < 0) {
                for (size_t at = 0; at < own_count && core_.replay_scope == ReplayScope::unfinished;
                     ++at) {
                    replays_.take(own_replays[at]);
                    last_replay_ = std::max(last_replay_, own_replays[at]);
                }
                return {selected, complete, complete > start + timed.latency};
            }
        }
        ready = replay + 1;
    }
}

OpTiming Timeline::run(const TimedOp& timed) {
    const StaticOp& op = timed.op;
    fetch(timed);
    if (op.op_class == OpClass::nop) {
        publish(timed, 0);
        reorder_buffer_.hold_until(commit(fetch_ + core_.fetch_latency + 1, nullptr) +
                                   core_.retire_latency);
        return {commit_, front_limit_};
    }
    Unit& unit = unit_of(op);
    Queue& queue = queues_[unit.scheduler];
    if (op.access == Access::load)
        hold_front_until(load_queue_.available() + core_.rename_latency, queue.limit);
    if (op.access == Access::store)
        hold_front_until(store_queue_.available() + core_.rename_latency, queue.limit);
    Entries* registers = op.result_count == 0
                             ? nullptr
                             : &spare_registers_[op.results[0] < first_float_register ? 0 : 1];
    if (registers != nullptr)
        hold_front_until(registers->available() + core_.rename_latency, last_limit_);
    hold_front_until(queue.window.available(), queue.limit);

    OpTiming timing{.limit = front_limit_};
    i64 ready = fetch_ + front_depth_ + core_.dispatch_latency;
    if (const i64 operands = operands_ready(timed, ready); operands > ready) {
        ready = operands;
        timing.limit = Cause::dependency;
    }
    const auto [selected, complete, was_late] = execute(timed, ready, unit, timing);
    // A late load's users are woken by its result, and not ahead of it.
    publish(timed, was_late ? complete : selected + timed.latency);

    const bool needs_port = op.access == Access::store && core_.stores_commit_through_port;
    timing.commit = commit(complete + queue.size.commit_latency, needs_port ? &unit : nullptr);
    const i64 retire = timing.commit + core_.retire_latency;
    reorder_buffer_.hold_until(retire);
    if (registers != nullptr) registers->hold_until(retire);
    if (op.access == Access::load) load_queue_.hold_until(retire);
    if (op.access == Access::store) {
        store_queue_.hold_until(retire + timed.miss_cycles);
        stores_drained_ = std::max(stores_drained_, retire + timed.miss_cycles);
    }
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
