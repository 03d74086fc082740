#include "model/timeline.h"

#include <utility>

#include "base/hash.h"
#include "model/branch_predictor.h"

namespace cycleprof {
namespace {

constexpr u32 usual_line_size = 64;
constexpr u32 longest_unit_occupancy = 256;

u64 word_of(Address address) { return address.value / 8; }

/// A bit for each byte of its first word that an access covers.
u8 bytes_of(const TimedOp& timed) {
    const unsigned size =
        timed.op.access_size == 0 ? 8 : std::min<unsigned>(timed.op.access_size, 8);
    return static_cast<u8>(((1U << size) - 1) << timed.address.value % 8);
}

bool fuse(const StaticOp& first, const StaticOp& second) {
    if (second.flow != Flow::branch) return second.micro_op != 0 && second.pc == first.pc;
    return second.pc == first.pc + first.length && first.op_class == OpClass::integer &&
           first.result_count != 0 && first.results[first.result_count - 1] == flags_register;
}

Request request_of(const TimedOp& timed) {
    return {timed.address.value ^ timed.address_space, timed.op.pc.value,
            timed.op.access == Access::store || timed.op.access == Access::atomic
                ? Request::Kind::write
                : Request::Kind::read};
}

}  // namespace

Timeline::Timeline(const Machine& machine, CoreMemory* memory)
    : core_(machine.core.value()),
      memory_(memory),
      line_size_(machine.l1d ? machine.l1d->line_size : usual_line_size),
      front_depth_(core_.fetch_latency + core_.rename_latency),
      fetch_queue_(core_.fetch_queue),
      reorder_buffer_(core_.reorder_buffer),
      load_queue_(core_.load_queue),
      store_queue_(core_.store_queue),
      spare_registers_{Entries(core_.spare_registers[0]), Entries(core_.spare_registers[1])} {
    if (memory == nullptr) {
        for (const MemoryLevel& level : machine.levels)
            level_delays_.push_back(level.latency - machine.hit_latency());
    } else {
        code_latency_ = machine.l1i.value().latency;
        data_latency_ = machine.l1d.value().latency;
        level_delays_ = {0};
        for (const std::optional<Cache>& cache : {machine.l2, machine.l3})
            if (cache) level_delays_.push_back(level_delays_.back() + cache->latency);
        level_delays_.push_back(level_delays_.back() + machine.memory.value().latency);
    }
    if (core_.expects_misses && !level_delays_.empty()) level_delays_.erase(level_delays_.begin());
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
    return to.pc - from.pc - 1 >= length_of(from) ||
           (to.pc.value ^ from.pc.value) >= core_.fetch_line_size;
}

inline Timeline::Unit& Timeline::unit_of(const StaticOp& op) {
    return units_[unit_of_class_[static_cast<size_t>(op.op_class)]];
}

/// The predictor names a group in each cycle, from the last redirect on, while its queue has room.
inline i64 Timeline::next_prediction() const {
    return std::max({predicted_ + 1, fetch_resumes_, fetch_queue_.available()});
}

inline u32 Timeline::fetch_stall(const TimedOp& timed, i64 at) {
    if (memory_ == nullptr) return timed.fetch_stall;
    const u64 line = timed.op.pc.value | (line_size_ - 1);
    if (std::exchange(fetched_line_, line) == line) return 0;
    const i64 asked = core_.fetch_queue == 0 ? at : std::min(at, next_prediction());
    const i64 arrives =
        asked + code_latency_ + memory_->fetch(timed.op.pc.value ^ timed.address_space, asked);
    return static_cast<u32>(std::max<i64>(arrives - core_.fetch_overlap - at, 0));
}

inline void Timeline::fetch(const TimedOp& timed) {
    const StaticOp& op = timed.op;
    code_wait_ = 0;
    // Onikiri fetches instructions, and gem5 micro-ops.
    if (op.micro_op != 0 && op.length == 0) return;
    is_fused_ = core_.fuses && !is_fused_ && last_op_ != nullptr && fuse(*last_op_, op);
    if (is_fused_) {
        branches_together_ += is_branch(op) ? 1 : 0;
        last_op_ = &op;
        return;
    }
    const bool is_full =
        fetched_together_ >= core_.fetch_width || (is_branch(op) && core_.branches_per_fetch != 0 &&
                                                   branches_together_ >= core_.branches_per_fetch);
    // Behind a queue, the ops after one jump fill up the group of those before it.
    const bool jumps =
        last_op_ != nullptr && op.micro_op == 0 && op.pc - last_op_->pc != last_op_->length;
    const bool breaks =
        last_op_ == nullptr ||
        (core_.fetch_queue != 0 ? jumps && has_jumped_ : breaks_group(*last_op_, op));
    i64 at = fetch_ + (is_full || breaks ? 1 : 0);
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
    code_wait_ = fetch_stall(timed, at);
    wait_until(at + code_wait_, Cause::frontend);
    has_jumped_ = jumps || (has_jumped_ && at == fetch_);
    fetched_together_ = at == fetch_ ? fetched_together_ + 1 : 1;
    fetch_ = at;
    branches_together_ =
        (fetched_together_ == 1 ? 0 : branches_together_) + (is_branch(op) ? 1 : 0);
    if (fetched_together_ != 1) return;
    group_ = op.pc;
    if (core_.fetch_queue != 0) {
        predicted_ = next_prediction();
        fetch_queue_.hold_until(fetch_);
    }
    dispatch_group(timed);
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
    u32 branches = branches_together_;
    for (size_t next = 0;; ++next) {
        Queue& queue = queues_[unit_of(*op).scheduler];
        if (op->op_class != OpClass::nop && queue.wanted < queue.size.window)
            hold_front_until(queue.window.available(queue.wanted++), queue.limit);
        if (next == first.following.size() || next + 1 == core_.fetch_width ||
            breaks_group(*op, *first.following[next]))
            return;
        op = first.following[next];
        branches += is_branch(*op) ? 1 : 0;
        if (core_.branches_per_fetch != 0 && branches > core_.branches_per_fetch) return;
    }
}

inline i64 Timeline::operands_ready(const TimedOp& timed, i64 dispatched, OpTiming& timing) {
    i64 ready = timed.awaits_stores ? std::max(dispatched, stores_drained_) : dispatched;
    for (size_t slot = 0; slot < timed.op.source_count; ++slot)
        ready = std::max(ready, register_ready_[timed.op.sources[slot]]);
    if (timed.op.access == Access::none) return ready;
    bool& has_passed = has_passed_a_store_[timed.op.pc.value / 2 % has_passed_a_store_.size()];
    const StoredWord& store = stored_words_[word_of(timed.address) % stored_words_.size()];
    const u8 bytes = bytes_of(timed);
    const bool needs_store = timed.op.access == Access::load &&
                             store.key == word_of(timed.address) &&
                             ((store.bytes | store.older_bytes) & bytes) != 0;
    const i64 stored = std::max((store.bytes & bytes) != 0 ? store.ready : 0,
                                (store.older_bytes & bytes) != 0 ? store.older_ready : 0);
    has_passed |= needs_store && stored > ready;
    if (timed.store_set != no_id) {
        StoreSet& set = store_sets_[timed.store_set % store_sets_.size()];
        set.is_trained |= has_passed || !timed.retrains;
        if (set.is_trained) ready = std::max(ready, set.ready);
    }
    forwarded_until_ = -1;
    if (!needs_store) return ready;
    if (memory_ == nullptr) return std::max(ready, stored);
    if (stored > ready && (store.bytes & bytes) != 0 && !core_.in_order) {
        // The store finds the mistake as it executes, and the load is fetched again.
        timing.passed_store = store.op;
        const i64 refetched = store.ready +
                              queues_[unit_of(*store.op).scheduler].size.issue_latency +
                              core_.redirect_latency;
        hold_front_until(refetched + front_depth_, Cause::other);
        return refetched + front_depth_ + core_.dispatch_latency;
    }
    // A store can hand over its own bytes only. For more, the load waits for it to be written.
    if ((bytes & ~store.bytes) != 0 && (bytes & ~store.older_bytes) != 0)
        return std::max(ready, store.leaves);
    forwarded_until_ = store.leaves;
    return std::max(ready, stored);
}

/// An op that finds its unit idle starts, even if an older one is about to want it. That one has
/// been timed already, so its wait is put on the commits, and on the unit's next free cycles.
void Timeline::occupy(Unit& unit, i64 from, i64 cycles) {
    for (; cycles > 0 && unit.ports.is_free(from); --cycles) unit.ports.take(from++);
    commit_ += cycles;
    for (; cycles > 0; ++from) {
        if (!unit.ports.is_free(from)) continue;
        unit.ports.take(from);
        --cycles;
    }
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
        if (!unit.ports.is_free(start)) {
            ++timing.unit_wait;
            continue;
        }
        queue.width.take(at);
        unit.ports.take(start);
        if (occupancy > 1) occupy(unit, start + 1, occupancy - 1);
        return at;
    }
}

inline void Timeline::publish(const TimedOp& timed, i64 ready) {
    for (size_t slot = timed.op.steps_stack ? 1 : 0; slot < timed.op.result_count; ++slot)
        register_ready_[timed.op.results[timed.op.result_count - 1 - slot]] = ready;

    if (timed.op.access == Access::store && timed.store_set != no_id)
        store_sets_[timed.store_set % store_sets_.size()].ready = ready;
}

inline i64 Timeline::commit(i64 earliest, Unit* store_unit) {
    if (is_fused_ && earliest <= commit_) return commit_;
    i64 at = std::max(earliest, commit_ + (committed_together_ == core_.commit_width ? 1 : 0));
    if (store_unit != nullptr) {
        while (!store_unit->ports.is_free(at)) ++at;
        store_unit->ports.take(at);
    }
    committed_together_ = at == commit_ ? committed_together_ + 1 : 1;
    return commit_ = at;
}

inline i64 Timeline::ask_memory(const TimedOp& timed, i64 start) {
    if (start < forwarded_until_) return 0;
    const u32 delay = memory_->load(request_of(timed), timed.op.access_size, start);
    return timed.always_hits ? 0 : start + timed.latency + delay;
}

/// When a try that starts at `start` has its result.
inline i64 Timeline::data_arrives(const TimedOp& timed, i64 start, bool is_first_try) {
    const i64 hit = start + timed.latency;
    if (timed.op.access == Access::store) return hit;
    if (timed.has_address) {
        if (is_first_try) asked_arrival_ = ask_memory(timed, start);
        return std::max(hit, asked_arrival_);
    }
    if (timed.miss_cycles == 0) return hit;
    const u64 line = timed.address.value / line_size_;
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
    if (last_replay_ < ready &&
        ((timed.miss_cycles == 0 && !timed.has_address) || timed.op.access == Access::store)) {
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
            for (const u32 delay : level_delays_) {
                const i64 due = start + timed.latency + delay - 1;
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

/// Returns when it leaves its queue.
inline i64 Timeline::drain_store(const TimedOp& timed, i64 retire, OpTiming& timing) {
    if (!timed.has_address) return retire + timed.miss_cycles;
    if (core_.store_release == StoreRelease::on_retire) {
        memory_->post(request_of(timed), timed.op.access_size, retire);
        return retire;
    }
    const i64 sent = core_.store_release == StoreRelease::one_at_a_time
                         ? std::max(retire, stores_drained_)
                         : retire;
    const u32 delay = memory_->store(request_of(timed), timed.op.access_size, sent);
    timing.was_late = delay != 0;
    return std::max(stores_drained_, sent + data_latency_ + delay);
}

inline void Timeline::queue_store(const TimedOp& timed, i64 retire, OpTiming& timing) {
    const i64 leaves = drain_store(timed, retire, timing);
    const i64 selected = timing.selected;
    store_queue_.hold_until(leaves);
    stores_drained_ = std::max(stores_drained_, leaves);
    StoredWord& word = stored_words_[word_of(timed.address) % stored_words_.size()];
    const bool joins = word.key == word_of(timed.address) && word.leaves > selected;
    const u8 bytes = bytes_of(timed);
    word = {.key = word_of(timed.address),
            .ready = selected + timed.latency,
            .older_ready = joins ? std::max(word.ready, word.older_ready) : 0,
            .leaves = leaves,
            .op = &timed.op,
            .bytes = bytes,
            .older_bytes = static_cast<u8>(joins ? (word.bytes | word.older_bytes) & ~bytes : 0)};
}

/// The pool that it takes a register from, if any.
inline Entries* Timeline::registers_for(const StaticOp& op) {
    if (op.result_count == 0) return nullptr;
    const Register name = op.results[0];
    if (!op.is_recorded) return &spare_registers_[name < first_float_register ? 0 : 1];
    // Flags have a pool of their own, and the two halves of a fused op share a register.
    if (op.access == Access::store || name == flags_register || is_fused_) return nullptr;
    return &spare_registers_[is_float_register(name) ? 1 : 0];
}

namespace {

i64 leaves_window(WindowRelease release, const StaticOp& op, const OpTiming& timing, i64 retire) {
    if (release == WindowRelease::on_retire) return retire;
    const bool stays = release == WindowRelease::on_complete ||
                       (release == WindowRelease::loads_on_complete && op.access == Access::load);
    return stays ? timing.complete : timing.selected + 1;
}

}  // namespace

[[gnu::flatten]] OpTiming Timeline::run(const TimedOp& timed) {
    const StaticOp& op = timed.op;
    fetch(timed);
    if (op.op_class == OpClass::nop) {
        publish(timed, 0);
        commit(fetch_ + core_.fetch_latency + 1, nullptr);
        if (!is_fused_) reorder_buffer_.hold_until(commit_ + core_.retire_latency);
        return {.commit = commit_, .limit = front_limit_, .complete = commit_};
    }
    Unit& unit = unit_of(op);
    Queue& queue = queues_[unit.scheduler];
    if (op.access == Access::load)
        hold_front_until(load_queue_.available() + core_.rename_latency, queue.limit);
    if (op.access == Access::store)
        hold_front_until(store_queue_.available() + core_.rename_latency, queue.limit);
    Entries* registers = registers_for(op);
    if (registers != nullptr)
        hold_front_until(registers->available() + core_.rename_latency, last_limit_);
    hold_front_until(queue.window.available(), queue.limit);

    OpTiming timing{.limit = front_limit_};
    i64 ready = fetch_ + front_depth_ + core_.dispatch_latency;
    if (const i64 operands = operands_ready(timed, ready, timing); operands > ready) {
        ready = operands;
        timing.limit = Cause::dependency;
    }
    if (core_.in_order) ready = std::max(ready, queue.last_selected);
    auto [selected, complete, was_late] = execute(timed, ready, unit, timing);
    u32 latency = timed.latency;
    if (core_.renames_memory && op.op_class == OpClass::load && selected < forwarded_until_)
        complete -= std::exchange(latency, 0);
    if (op.op_class == OpClass::prefetch && memory_ != nullptr)
        memory_->load(request_of(timed), 1, selected + queue.size.issue_latency);
    timing.selected = queue.last_selected = selected;
    timing.start = selected + queue.size.issue_latency;
    timing.complete = complete;
    timing.was_late = was_late;
    // A late load's users are woken by its result. A core that replays just them can do so ahead of
    // it.
    const i64 lead = core_.replay_scope == ReplayScope::dependants ? queue.size.issue_latency : 0;
    const bool wakes_late = was_late || (core_.expects_misses && op.access == Access::load);
    publish(timed,
            wakes_late ? std::max(complete - lead, selected + lead + latency) : selected + latency);

    const bool needs_port = op.access == Access::store && core_.stores_commit_through_port;
    timing.commit = commit(complete + queue.size.commit_latency, needs_port ? &unit : nullptr);
    const i64 retire = timing.commit + core_.retire_latency;
    if (!is_fused_) reorder_buffer_.hold_until(retire);
    if (registers != nullptr) registers->hold_until(retire);
    if (op.access == Access::load) load_queue_.hold_until(retire);
    if (op.access == Access::store) queue_store(timed, retire, timing);
    queue.window.hold_until(leaves_window(core_.window_release, op, timing, retire));
    if (timed.redirects) fetch_resumes_ = complete + core_.redirect_latency;
    if (op.op_class == OpClass::system) fetch_resumes_ = retire + 1;
    last_limit_ = queue.limit = timing.unit_wait > 0    ? Cause::busy_unit
                                : timing.width_wait > 0 ? Cause::issue_width
                                                        : Cause::dependency;
    return timing;
}

}  // namespace cycleprof
