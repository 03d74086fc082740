#include "model/simulator.h"

namespace cycleprof {

Simulator::Simulator(const Machine& machine, const TraceInfo& trace, Mispredicts source)
    : machine_(machine),
      core_(machine.core.value()),
      is_perfect_(machine.predictor.value().kind == Predictor::Kind::perfect),
      has_own_predictor_(source == Mispredicts::own && !is_perfect_),
      is_told_of_waits_(trace.traits.is_complete),
      atomics_bypass_caches_(trace.traits.atomics_bypass_caches),
      hides_missed_fetches_(trace.traits.hides_missed_fetches),
      memory_(machine) {
    for (const ThreadInfo& info : trace.threads) {
        add_thread(info);
        threads_.back()->may_sleep = threads_.back()->has_partners =
            !is_told_of_waits_ &&
            std::ranges::count(trace.threads, info.address_space, &ThreadInfo::address_space) > 1;
    }
}

void Simulator::add_thread(const ThreadInfo& info) {
    CoreMemory& memory = memory_.core(info.core);
    threads_.push_back(std::make_unique<Thread>(
        Thread{Timeline(machine_, &memory), memory, space_bits(info.address_space)}));
    if (has_own_predictor_) threads_.back()->predictor.emplace(*machine_.predictor);
}

/// Returns whether the instruction is there in time.
inline bool Simulator::fetch_wrongly(Thread& thread, WrongPath& path, Address pc) const {
    path.now = std::max(path.now, thread.timeline.room_after(path.ops));
    if (path.now >= path.end) return false;
    const u64 line = pc.value | (machine_.l1d->line_size - 1);
    if (std::exchange(path.line, line) == line) return true;
    const u32 time =
        machine_.l1i->latency + thread.memory.fetch(pc.value ^ thread.address_space, path.now);
    path.now += time - std::min(time, core_.fetch_overlap);
    return path.now < path.end;
}

i64 Simulator::fetch_to_execute() const {
    return core_.fetch_latency + core_.rename_latency + core_.dispatch_latency +
           core_.schedulers.front().issue_latency;
}

void Simulator::follow_traced(Thread& thread, WrongPath& path,
                              std::span<const PlacedFlush> flushed) const {
    const i64 depth = fetch_to_execute();
    constexpr u64 longest_instruction = 15;
    Address last = thread.branch.op->pc;
    u32 together = core_.fetch_width;
    for (const auto& [before, op] : flushed) {
        if (++together > core_.fetch_width || op.pc - last > longest_instruction) {
            ++path.now;
            together = 1;
        }
        last = op.pc;
        if (!fetch_wrongly(thread, path, op.pc)) return;
        ++path.ops;

        if (op.address && path.now + depth <= path.end)
            thread.memory.load({op.address->value ^ thread.address_space, op.pc.value}, 1,
                               path.now + depth);
    }
    // The instruction that such a trace leaves out is most often the next one.
    path.now = std::min(path.now + 1, path.end - 1);
    if (!flushed.empty() && hides_missed_fetches_)
        fetch_wrongly(thread, path, last + length_of(*thread.branch.op));
}

/// A wrong path that joins the right one at the record `joined` makes the same loads from there on,
/// but for those that depend on what it has skipped since `next`.
void Simulator::load_ahead(Thread& thread, WrongPath path, const OpBatch& batch, size_t next,
                           size_t joined) const {
    std::array<i64, register_count> ready = thread.timeline.registers_ready();
    const i64 depth = fetch_to_execute();
    const i64 issue_latency = core_.schedulers.front().issue_latency;
    for (size_t at = next; at < batch.records.size() && path.now + depth < path.end; ++at) {
        const Record& record = batch.records[at];
        const StaticOp& op = *batch.ops[at];
        if (record.thread != batch.records[next].thread) continue;
        i64 time = path.end;
        if (at >= joined) {
            if (++path.ops % core_.fetch_width == 0 || is_branch(op)) ++path.now;
            path.now = std::max(path.now, thread.timeline.room_after(path.ops));
            time = path.now + depth - issue_latency;
        }
        for (size_t slot = 0; slot < op.source_count; ++slot)
            time = std::max(time, ready[op.sources[slot]]);
        if (op.access == Access::load && record.is(Record::has_address) &&
            time + issue_latency < path.end)
            time += machine_.l1d->latency +
                    thread.memory.load({record.address.value ^ thread.address_space, op.pc.value},
                                       1, time + issue_latency);
        for (size_t slot = 0; slot < op.result_count; ++slot)
            ready[op.results[slot]] = time + core_.latencies[static_cast<size_t>(op.op_class)];
    }
}

void Simulator::follow_predicted(Thread& thread, WrongPath& path, Address pc, const OpBatch& batch,
                                 size_t next) const {
    constexpr u32 usual_length = 4;
    u32 returns = 0;
    // Only a branch that takes long to execute leaves time for loads.
    bool seeks_join = path.now + 1 + fetch_to_execute() < path.end;
    const std::span ahead =
        batch.ops.subspan(next, std::min<size_t>(batch.ops.size() - next, core_.reorder_buffer));
    if (const auto found =
            std::ranges::find(ahead.first(seeks_join ? ahead.size() : 0), pc, &StaticOp::pc);
        seeks_join && found != ahead.end()) {
        load_ahead(thread, path, batch, next, next + static_cast<size_t>(found - ahead.begin()));
        seeks_join = false;
    }
    for (++path.now; fetch_wrongly(thread, path, pc); ++path.now) {
        const auto [bytes, after] =
            thread.predictor->follow(pc, core_.fetch_width * usual_length, returns);
        if (seeks_join && ahead.front()->pc - pc < bytes) {
            load_ahead(thread, path, batch, next, next);
            seeks_join = false;
        }
        path.ops += bytes / usual_length + (bytes < usual_length ? 1 : 0);
        pc = after;
    }
}

/// Returns whether it was mispredicted.
inline bool Simulator::settle_branch(Thread& thread, const OpBatch& batch, size_t at) {
    const Address next = batch.ops[at]->pc;
    const Branch& branch = thread.branch;
    const StaticOp& op = *branch.op;
    BranchPredictor::Guess guess{next, op.flow != Flow::branch};
    if (thread.predictor) guess = thread.predictor->predict_and_learn(op, branch.group, next);
    if (branch.is_spared || (thread.predictor ? guess.next == next : !branch.was_mispredicted))
        return false;
    const bool decoder_mends_it =
        core_.decode_redirect_latency != 0 && is_direct(op) && guess.has_right_direction;
    WrongPath path{branch.fetched,
                   decoder_mends_it ? branch.fetched + core_.decode_redirect_latency
                                    : branch.complete + core_.redirect_latency,
                   op.pc.value | (machine_.l1d->line_size - 1)};
    const i64 end = path.end;
    if (thread.predictor) {
        follow_predicted(thread, path, guess.next, batch, at);
    } else {
        follow_traced(thread, path,
                      std::ranges::equal_range(batch.flushed, at, {}, &PlacedFlush::before));
    }
    thread.memory.take_misses();
    // The new path is fetched while the old is thrown away, and waits for that at the renamer.
    const i64 squash = core_.squash_width == 0 || decoder_mends_it
                           ? 0
                           : std::min(path.ops, core_.reorder_buffer) / core_.squash_width;
    thread.timeline.resume_fetch_at(end + std::max<i64>(squash - core_.fetch_latency, 0));
    return true;
}

/// A thread that starts, or that sits in a system call while others run far on, was waiting for
/// them. It goes on when they have got as far as they had in the trace.
void Simulator::wake(Thread& thread) {
    if (record_count_ - thread.last_record > u64{core_.reorder_buffer} * threads_.size())
        wait_until(thread, last_commit_);
}

void Simulator::wait_until(Thread& thread, i64 cycle) {
    if (thread.commit >= cycle) return;
    thread.timeline.resume_fetch_at(cycle);
    thread.idle_cycles += cycle - std::exchange(thread.commit, cycle);
}

void Simulator::take(const Interlude& interlude) {
    Thread& thread = *threads_[interlude.thread];
    if (const auto* wait = interlude.as<WaitFor>())
        wait_until(thread, threads_[wait->thread]->commit);
    if (const auto* lines = interlude.as<WarmLines>())
        thread.memory.warm(*lines, thread.address_space);
    if (const auto* branches = interlude.as<WarmBranches>();
        branches != nullptr && thread.predictor)
        thread.predictor->warm(*branches);
    if (interlude.as<SkipAhead>() != nullptr) thread.branch.op = nullptr;
    if (interlude.as<StartWindow>() != nullptr)
        for (const auto& each : threads_) wait_until(*each, last_commit_);
}

void Simulator::join_store_set(Thread& thread, const StaticOp& load, const StaticOp& store) {
    u32 set = std::min(thread.store_set_of(load), thread.store_set_of(store));
    if (set == no_id) set = thread.store_set_count++;
    thread.store_set_of(load) = thread.store_set_of(store) = set;
}

[[gnu::always_inline]] inline OpTiming Simulator::time_op(Thread& thread, const OpBatch& batch,
                                                          size_t at) {
    const Record& record = batch.records[at];
    const StaticOp& op = *batch.ops[at];
    const u8 favours = batch.favours.empty() ? 0 : batch.favours[at];
    const bool reads = op.access == Access::load || op.access == Access::atomic;
    const bool bypasses = op.access == Access::atomic && atomics_bypass_caches_;
    const OpTiming timing = thread.timeline.run(
        {.op = op,
         .following = threads_.size() == 1 ? batch.ops.subspan(at + 1)
                                           : std::span(thread.own_ops).subspan(++thread.taken),
         .address = record.address,
         .latency = core_.latencies[static_cast<size_t>(op.op_class)] +
                    (reads && !bypasses ? machine_.l1d->latency : 0),
         .store_set = op.access == Access::none ? no_id : thread.store_set_of(op),
         .awaits_stores = op.access == Access::atomic,
         .has_address = record.is(Record::has_address) && op.access != Access::none && !bypasses,
         .always_hits = (favours & OpBatch::hits) != 0,
         .address_space = thread.address_space});
    if (timing.passed_store != nullptr) join_store_set(thread, op, *timing.passed_store);
    const bool is_marked = !thread.predictor && record.is(Record::mispredicted);
    if (!is_perfect_ && (thread.predictor ? is_branch(op) : is_marked))
        thread.branch = {&op,
                         thread.timeline.fetch_group(),
                         thread.timeline.fetch_cycle(),
                         timing.complete,
                         is_marked,
                         (favours & OpBatch::is_predicted) != 0};
    return timing;
}

void Simulator::deal_out(const OpBatch& batch) {
    for (const auto& thread : threads_) {
        thread->own_ops.clear();
        thread->taken = 0;
    }
    for (size_t at = 0; at < batch.ops.size(); ++at)
        threads_[batch.records[at].thread]->own_ops.push_back(batch.ops[at]);
}

/// Returns whether it was mispredicted. The record `at` is the next of its thread.
inline bool Simulator::settle_last_branch(Thread& thread, const OpBatch& batch, size_t at) {
    if (thread.branch.op == nullptr ||
        (batch.ops[at]->micro_op != 0 && !thread.branch.was_mispredicted))
        return false;
    const bool was_mispredicted =
        !batch.records[at].is(Record::after_gap) && settle_branch(thread, batch, at);
    thread.branch.op = nullptr;
    return was_mispredicted;
}

void Simulator::run(const OpBatch& batch, std::vector<SimulatedOp>& results,
                    std::vector<OpTimes>* times) {
    results.resize(batch.records.size());
    if (times != nullptr) times->resize(results.size());
    if (threads_.size() > 1) deal_out(batch);
    auto interlude = batch.interludes.begin();
    for (size_t at = 0; at < results.size(); ++at) {
        for (; interlude != batch.interludes.end() && interlude->before == at; ++interlude)
            take(*interlude);
        const Record& record = batch.records[at];
        Thread& thread = *threads_[record.thread];
        if (record.is(Record::glimpsed)) {
            ++thread.taken;
            results[at] = {};
            continue;
        }
        const bool follows_mispredict = settle_last_branch(thread, batch, at);
        if (thread.may_sleep) wake(thread);
        thread.may_sleep = thread.has_partners && batch.ops[at]->flow == Flow::system_call;
        thread.last_record = ++record_count_;

        const OpTiming timing = time_op(thread, batch, at);
        results[at] = {static_cast<u32>(timing.commit - thread.commit),
                       static_cast<u32>(std::max<i64>(timing.commit - last_commit_, 0)),
                       thread.memory.take_misses(),
                       timing.was_late,
                       follows_mispredict,
                       timing.limit,
                       static_cast<u16>(timing.unit_wait),
                       static_cast<u16>(timing.width_wait)};
        if (times != nullptr)
            (*times)[at] = {
                timing, thread.timeline.fetch_cycle(), thread.timeline.code_wait(),
                static_cast<u32>(std::min<i64>(std::exchange(thread.idle_cycles, 0), no_id)),
                thread.memory.take_transfer()};
        thread.commit = timing.commit;
        last_commit_ = std::max(last_commit_, timing.commit);
    }
}

}  // namespace cycleprof
