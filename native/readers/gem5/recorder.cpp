#include "readers/gem5/recorder.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "readers/bad_line.h"

namespace cycleprof::gem5 {
namespace {

constexpr i64 last_possible_cycle = i64{1} << 44;
/// A run's first instruction waits for memory. One that comes later than this follows a checkpoint.
constexpr i64 latest_first_fetch = 2000;
/// An instruction is fetched within this many cycles of its line's arrival.
constexpr Tick fetch_after_miss = 6;

u32 clamped(u64 count) { return static_cast<u32>(std::min<u64>(count, 1 << 30)); }

}  // namespace

/// A described period holds if the ticks bear it out, or if the CPUs' clocks differ.
void Recorder::choose_period() {
    const Tick shown = clock_.period();
    Tick shortest = 0;
    Tick divisor = 0;
    for (const Processor& processor : machine_.processors) {
        if (processor.model == Processor::Model::untimed && machine_.processors.size() > 1)
            continue;
        shortest = shortest == 0 ? processor.ticks_per_cycle
                                 : std::min(shortest, processor.ticks_per_cycle);
        divisor = std::gcd(divisor, processor.ticks_per_cycle);
    }
    const bool holds = divisor != 0 && shown % divisor == 0 &&
                       (divisor != shortest || shown == divisor ||
                        !std::ranges::any_of(threads_.cpus(), &Cpu::has_stages));
    period_ = holds ? shortest : std::max<Tick>(shown, 1);
}

Cycle Recorder::cycle_of(Tick tick) const {
    const u64 cycle = tick / period_ + (tick % period_ != 0 ? 1 : 0);
    if (cycle > last_possible_cycle) reject_line("tick {} is beyond any run", tick);
    return {static_cast<i64>(cycle)};
}

/// An op that faults, or a system call that must wait, is printed again when it runs again.
bool Recorder::faulted(const Commit& commit) const {
    const StaticOp& op = ops_[commit.op];
    const bool runs_again = commit.next_op != no_id && ops_.is_same(commit.op, commit.next_op);
    if (op.flow == Flow::system_call) return runs_again;
    if (!commit.has_stages) return runs_again && op.flow == Flow::next;
    // A fault throws away all that has been fetched behind it.
    const bool goes_on = commit.next_op == no_id
                             ? unretired_ != 0
                             : commit.next_sequence == commit.outcome.sequence + 1 &&
                                   commit.next_tick <= commit.ticks[complete];
    return commit.ticks[retire] == 0 && !goes_on;
}

/// The ops of a wrong path leave their records, and are no more than a core can hold a few times.
bool Recorder::follows_hole(const Commit& commit, const Thread& thread) const {
    constexpr u64 longest_wrong_paths = 1 << 14;
    // gem5 now and then loses the records of a whole wrong path.
    constexpr u64 unexplained = 128;
    const Cpu& cpu = threads_.cpus()[commit.cpu];
    const u64 sequence = commit.outcome.sequence;
    if (thread.last_op == no_id || thread.is_between_windows || cpu.has_several_threads ||
        cpu.is_warm_up)
        return false;
    const StaticOp& last = ops_[thread.last_op];
    constexpr u64 longest_instruction = 15;
    const bool is_near = ops_[commit.op].pc - last.pc <= 2 * longest_instruction;
    if (sequence == no_sequence || thread.last_sequence == no_sequence) return false;
    if (sequence <= thread.last_sequence + 1) return false;
    const u64 gap = sequence - thread.last_sequence - 1;
    if (gap > longest_wrong_paths) return true;
    // A squashed op's record comes ahead of older ops' commits, so a cut may have taken it.
    constexpr u64 most_in_flight = 512;
    if (thread.commits_since_cut < most_in_flight && gap < most_in_flight) return false;
    return cpu.has_stages && wrong_paths_.has_any() &&
           wrong_paths_.missing(thread.last_sequence, sequence) >=
               (is_near || last.flow != Flow::next ? unexplained : 1) &&
           wrong_paths_.missing(thread.last_sequence, sequence) * 2 > gap;
}

/// An atomic CPU runs an op in a cycle or two, whatever it is.
bool Recorder::is_untimed() const {
    constexpr i64 longest_atomic_wait = 3;
    constexpr u64 enough_to_tell = 100;
    return std::ranges::all_of(threads_.cpus(), [&](const Cpu& it) {
        return it.model ? it.model == Processor::Model::untimed && !it.has_stages
                        : !it.prints_fetch_ticks && longest_wait_ <= longest_atomic_wait &&
                              timed_records_ >= enough_to_tell;
    });
}

Tick Recorder::commit_tick(const Commit& commit) const {
    if (commit.ticks[retire] != 0) return commit.ticks[retire];
    const Outcome& outcome = commit.outcome;
    const Tick printed = std::max({outcome.tick, outcome.printed_at, commit.ticks[complete]});
    // A CPU that blocks prints when an op starts, and an access lasts until the next op does.
    const bool blocks = threads_.cpus()[commit.cpu].model == Processor::Model::blocking &&
                        outcome.has_address && caches_.access_count() == 0;
    return blocks && commit.next_tick > printed + period_ ? commit.next_tick - period_ : printed;
}

void Recorder::find_service(Commit& commit) {
    const StaticOp& op = ops_[commit.op];
    if (op.access == Access::none || commit.service) return;
    const std::string& cpu = threads_.cpus()[commit.cpu].name;
    if (commit.outcome.sequence != no_sequence)
        commit.service = caches_.of_request(cpu, commit.outcome.sequence);
    if (!commit.service && commit.has_stages && commit.outcome.has_address)
        commit.service = op.access == Access::load
                             ? caches_.sent_at(cpu, commit.ticks[complete], commit.outcome.address)
                             : Service{};
}

void Recorder::add_access(Commit& commit, Thread& thread, Record& record, Stages& stages) {
    const StaticOp& op = ops_[commit.op];
    const Cpu& cpu = threads_.cpus()[commit.cpu];
    const Outcome& outcome = commit.outcome;
    if (outcome.has_address) {
        record.address = outcome.address;
        record.set(Record::has_address);
    }
    find_service(commit);
    if (!commit.service && outcome.has_address && !cpu.prints_fetch_ticks) {
        const bool writes = op.access == Access::store;
        commit.service =
            caches_.next_in_order(cpu.name, outcome.address, writes, commit.accesses_seen,
                                  writes ? thread.last_write : thread.last_read);
    }
    const Service service = commit.service.value_or(Service{});
    ops_.note_size(commit.op, service.size);
    if (commit.has_stages) wrong_paths_.learn_page(cpu.name, commit);
    if (record.is(Record::warm_up)) return;
    atomics_ += op.access == Access::atomic ? 1 : 0;
    if (op.access == Access::load || service.supplier != Supplier::store_queue)
        record.supplier = service.supplier;
    if (service.first_try != 0 && service.sent > service.first_try)
        stages.retry_cycles = clamped((service.sent - service.first_try) / period_);
    if (op.access != Access::load) return;
    ++loads_;
    unserved_loads_ += service.supplier == Supplier::unstated ? 1 : 0;
    if (service.arrived <= service.sent) return;
    record.latency = clamped(static_cast<u64>(cycle_of(service.arrived) - cycle_of(service.sent)));
    record.set(Record::has_latency);
    // O3PipeView's `complete` is only when a load was sent.
    if (commit.has_stages) stages.complete = std::min(cycle_of(service.arrived), record.commit);
}

Stages Recorder::stages_of(const Commit& commit, Thread& thread) {
    Stages stages;
    const Cpu& cpu = threads_.cpus()[commit.cpu];
    const u64 sequence = commit.outcome.sequence;
    const u64 last = std::exchange(thread.last_sequence, sequence);
    const Tick last_fetch = std::exchange(thread.last_fetch, commit.outcome.tick);
    if (cpu.prints_fetch_ticks && !cpu.has_several_threads && !commit.follows_hole &&
        sequence != no_sequence && last < sequence) {
        stages.flushed_before = clamped(sequence - last - 1);
        gaps_ += sequence - last - 1;
        wrong_paths_.pass_on_before(cpu.name, commit, last, last_fetch);
    }
    if (!cpu.prints_fetch_ticks) return stages;
    const StageTicks& ticks = commit.ticks;
    const Tick fetched = commit.has_stages ? ticks[fetch] : commit.outcome.tick;
    stages.fetch = cycle_of(fetched);
    stages.fetch_stall =
        clamped(caches_.fetch_wait(cpu.name, fetched, fetch_after_miss * period_) / period_);
    stages.rename = stage_cycle(ticks[rename]);
    stages.dispatch = stage_cycle(ticks[dispatch]);
    stages.select = stages.execute = stage_cycle(ticks[issue]);
    stages.complete = stage_cycle(ticks[complete]);
    stages.retire = stage_cycle(std::max(ticks[retire], ticks[store]));
    return stages;
}

void Recorder::count_timed(const Commit& commit, Thread& thread, Cycle cycle) {
    const Cycle start =
        std::min(cycle, cycle_of(commit.has_stages ? commit.ticks[fetch] : commit.outcome.tick));
    if (!std::exchange(thread.has_started, true))
        threads_.infos()[commit.thread].first_cycle = start;
    if (thread.last_commit != unknown_cycle)
        longest_wait_ = std::max(longest_wait_, cycle - thread.last_commit);
    if (std::exchange(thread.is_between_windows, false) && start > last_commit_ + 1)
        pauses_.emplace_back(last_commit_, start);
    first_cycle_ = first_cycle_ == unknown_cycle ? start : std::min(first_cycle_, start);
    last_commit_ = std::max(last_commit_, thread.last_commit = cycle);
}

void Recorder::list_windows(TraceInfo& info) const {
    // What runs untimed after the last window is no part of it.
    const auto has_stopped = [](const Thread& it) {
        return it.is_between_windows || !it.has_started;
    };
    if (std::ranges::all_of(states_, has_stopped)) info.last_cycle = last_commit_;
    info.windows = {{info.first_cycle, info.last_cycle}};
    for (const auto& [last, next] : pauses_) {
        info.windows.back().last_cycle = last;
        info.windows.push_back({next, info.last_cycle});
    }
}

void Recorder::take(Commit& commit) {
    if (period_ == 0) choose_period();
    const StaticOp& op = ops_[commit.op];
    const Cpu& cpu = threads_.cpus()[commit.cpu];
    const Outcome& outcome = commit.outcome;
    states_.resize(threads_.infos().size());
    Thread& thread = states_[commit.thread];
    if (faulted(commit)) {
        thread.dropped_an_op = true;
        ++faults_;
        return;
    }
    const Tick tick = commit_tick(commit);
    Record record{{.op = commit.op, .thread = commit.thread},
                  {std::max(cycle_of(tick), thread.last_commit)}};
    if (follows_hole(commit, thread))
        commit.follows_hole = thread.is_between_windows = true, ++holes_;
    thread.commits_since_cut = commit.follows_hole ? 0 : thread.commits_since_cut + 1;
    thread.last_op = commit.op;
    Stages stages = stages_of(commit, thread);
    if (std::exchange(thread.dropped_an_op, false) || commit.follows_hole)
        record.set(Record::after_gap);
    if (cpu.is_warm_up) {
        record.set(Record::warm_up);
        record.commit = {};
        warm_up_instructions_ += op.micro_op == 0 ? 1 : 0;
        thread.is_between_windows = thread.has_started;
    } else {
        count_timed(commit, thread, record.commit);
        if (commit.ticks[retire] != 0) {
            first_retire_ = first_retire_.value_or(tick);
            off_the_clock_ += tick % period_ != *first_retire_ % period_ ? 1 : 0;
        }
        unretired_ +=
            commit.has_stages && commit.ticks[retire] == 0 && op.flow != Flow::system_call ? 1 : 0;
        has_dispatch_ |= commit.ticks[dispatch] != 0;
        system_calls_ += op.flow == Flow::system_call ? 1 : 0;
        ++timed_records_;
    }
    ends_in_system_call_ = op.flow == Flow::system_call;
    const bool branches =
        (op.flow != Flow::next && op.flow != Flow::system_call) || op.mnemonic() == "br";
    if (branches && cpu.prints_fetch_ticks && !cpu.has_several_threads &&
        commit.next_sequence != no_sequence && commit.next_sequence - outcome.sequence > 1)
        record.set(Record::mispredicted);
    if (outcome.is_annulled) record.set(Record::annulled);
    if (op.access != Access::none) add_access(commit, thread, record, stages);
    has_values_ |= outcome.data_words != 0;
    has_addresses_ |= outcome.has_address;
    sink_.append(record, stages,
                 {.results = {outcome.data[0], outcome.data[1]},
                  .known = static_cast<u8>((1U << outcome.data_words) - 1)});
}

void Recorder::say_what_it_tells(bool has_exec, TraceInfo& info) const {
    const auto all_timed = [&](auto property) {
        return std::ranges::all_of(threads_.cpus(),
                                   [&](const Cpu& it) { return it.is_warm_up || property(it); });
    };
    const auto add = [](std::string_view flags) {
        return fmt::format("add {} to --debug-flags", flags);
    };
    const bool has_stages = all_timed([](const Cpu& it) { return it.has_stages; });
    const bool is_o3 = all_timed([](const Cpu& it) { return it.prints_fetch_ticks; });
    Abilities& tells = info.tells;
    tells.addresses =
        Ability::unless(!has_addresses_, add(has_exec ? "ExecEffAddr" : "Exec,ExecFetchSeq"));
    tells.values =
        Ability::unless(!has_values_, add(has_exec ? "ExecResult" : "Exec,ExecFetchSeq"));
    tells.stages = Ability::unless(!has_stages || !has_dispatch_,
                                   has_stages ? "keep all of O3PipeView's lines"
                                   : is_o3    ? add("O3PipeView")
                                           : "only the O3 CPU has them, with the flag O3PipeView");
    tells.commit_times = Ability::unless(is_o3 && !has_stages, add("O3PipeView"));
    if (unretired_ > timed_records_ / 100)
        tells.commit_times = {false, "O3PipeView's retire ticks are 0"};
    tells.accesses = Ability::unless(ops_.has_guessed(), "give the program's ELF");
    // A few loads bypass the caches, but most must be found in them.
    tells.misses = Ability::unless(
        caches_.access_count() == 0 || unserved_loads_ > loads_ / 100,
        caches_.access_count() != 0 && caches_.request_count() != 0
            ? "Cache's lines are missing for some of LSQUnit's requests"
        : caches_.access_count() != 0 ? add(has_stages ? "LSQUnit" : "ExecFetchSeq,LSQUnit")
        : is_o3 ? add(caches_.request_count() != 0 ? "Cache" : "LSQUnit,Cache") +
                      ", with the classic caches"
                : add("Cache") + ", with the classic caches");
    tells.load_latencies = tells.misses;
    const bool is_smt = !all_timed([](const Cpu& it) { return !it.has_several_threads; });
    const bool has_sequence = std::ranges::all_of(
        states_, [](const Thread& it) { return it.last_sequence != no_sequence; });
    tells.mispredicts =
        Ability::unless(!is_o3 || is_smt || (!has_sequence && !has_stages),
                        is_smt  ? "gem5 marks none, and threads share their sequence numbers"
                        : is_o3 ? add("O3PipeView")
                                : "only the O3 CPU shows them, with the flag O3PipeView");
    tells.wrong_paths = tells.stages ? tells.mispredicts : tells.stages;
    tells.mispredicts_are_inferred = tells.mispredicts.known;
}

void Recorder::finish(bool has_exec, TraceInfo& info) {
    // The first fetch began before its instruction came.
    const bool starts_with_run =
        has_start_of_run_ && first_cycle_.value < latest_first_fetch && warm_up_instructions_ == 0;
    info.starts_late = !has_start_of_run_;
    info.holes = holes_;
    info.traits.is_modelled = is_untimed();
    if (unretired_ != 0)
        info.caveats.push_back(
            fmt::format("Exec and O3PipeView disagree: {} ops that Exec has commit have no retire "
                        "tick. They are counted, and their commits are estimated.",
                        with_commas(unretired_)));
    info.first_cycle = starts_with_run ? Cycle{0} : first_cycle_;
    info.last_cycle =
        std::max(last_commit_,
                 Cycle{static_cast<i64>(std::min<u64>(last_tick_ / period_, last_possible_cycle))});
    list_windows(info);
    info.ticks_per_cycle = period_;
    threads_.number_threads();
    info.threads = threads_.infos();
    for (ThreadInfo& thread : info.threads)
        if (thread.first_cycle <= first_cycle_ ||
            (starts_with_run && thread.first_cycle.value < latest_first_fetch))
            thread.first_cycle = unknown_cycle;
    info.warm_up_instructions = warm_up_instructions_;
    if (info.flushed_ops == 0) info.flushed_ops = gaps_;
    info.reaches_exit = has_exec ? ends_in_system_call_ : info.cut.empty();
    say_what_it_tells(has_exec, info);
    info.counts_flushes = info.tells.stages || info.tells.mispredicts;

    // Stores that are still on their way when gem5 exits have no O3PipeView record.
    constexpr u64 unprinted_at_exit = 256;
    const u64 lost = has_exec ? 0 : unprinted_at_exit;
    const char* lost_note = has_exec ? "" : "; O3PipeView lacks the ops in flight at the exit";
    info.leeway["cycles"] = {
        200, "gem5 also counts a few cycles before the trace's first line, or after its last"};
    info.leeway["instructions"] = {
        system_calls_ + faults_ + lost,
        fmt::format("gem5's O3 CPU counts no system call, and its others count faults{}",
                    lost_note)};
    for (const char* name : {"loads", "stores"})
        info.leeway[name] = {
            atomics_ + lost + timed_records_ / 200,
            fmt::format("gem5 counts atomics and annulled accesses too{}", lost_note)};

    const u64 unjoined = caches_.request_count() - caches_.joined_count();
    info.cache_requests = caches_.request_count();
    info.joined_requests = caches_.joined_count();
    if (unjoined != 0 && caches_.access_count() != 0) {
        info.caveats.push_back(fmt::format(
            "{} of {} requests have no line from a cache, so their misses are not counted.",
            with_commas(unjoined), with_commas(caches_.request_count())));
    }
    if (off_the_clock_ != 0) {
        info.caveats.push_back(
            fmt::format("{} ops commit between two cycles of {} ticks, as under another clock. "
                        "Each counts in the later cycle.",
                        with_commas(off_the_clock_), with_commas(period_)));
    }
}

}  // namespace cycleprof::gem5
