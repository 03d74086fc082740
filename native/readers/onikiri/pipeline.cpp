#include "readers/onikiri/pipeline.h"

#include <algorithm>

#include "base/text.h"
#include "readers/cursor.h"
#include "readers/onikiri/op_text.h"

namespace cycleprof::onikiri {
namespace {

using kanata::Event;
using kanata::Stage;
using Kind = Event::Kind;

constexpr size_t longest_op_text = 4096;
constexpr u64 code_line_size = 64;

constexpr u16 bit_of(Stage stage) { return static_cast<u16>(1U << static_cast<unsigned>(stage)); }

constexpr u16 plain_once = bit_of(Stage::dispatch) | bit_of(Stage::execute);
constexpr u16 plain_at_first = plain_once | bit_of(Stage::wake) | bit_of(Stage::select) |
                               bit_of(Stage::complete) | bit_of(Stage::commit);

inline void append_text(std::string& text, std::string_view more) {
    if (text.size() < longest_op_text)
        text.append(more.data(), std::min(more.size(), longest_op_text));
}

/// Onikiri runs an atomic outside its memory system and prints no address; the base register has
/// it.
std::optional<Address> address_of(const StaticOp& op, const Detail& detail) {
    if (op.access == Access::atomic && detail.source_count > 0)
        return Address{detail.values.sources[0]};
    return op.access == Access::none ? std::nullopt : detail.address;
}

/// Onikiri prints all ones for an access that has not worked its address out.
std::optional<Address> flushed_address(std::string_view detail) {
    const size_t at = detail.ends_with(']') ? detail.rfind('x') : std::string_view::npos;
    u64 address = 0;
    if (at == std::string_view::npos || !LineCursor(detail.substr(at + 1)).number<16>(address) ||
        address == ~u64{0})
        return std::nullopt;
    return Address{address};
}

Values program_values(const OpTable::Entry& entry, const Detail& detail) {
    Values values = detail.values;
    if (entry.scratch_values == 0) return values;
    values.known &= static_cast<u8>(~entry.scratch_values);
    if (!values.has_result(0)) values.results[0] = 0;
    if (!values.has_source(0)) values.sources[0] = 0;
    return values;
}

}  // namespace

const char* Pipeline::take(std::span<const Event>& events, std::string_view text) {
    const Event* event = events.data();
    const Event* const end = event + events.size();
    const char* problem = nullptr;
    try {
        while (event != end && (problem = apply(event, end, text)) == nullptr) ++event;
    } catch (...) {
        events = {event, end};
        throw;
    }
    events = {event, end};
    return problem;
}

/// It may take the next event too.
[[gnu::always_inline]] inline const char* Pipeline::apply(const Event*& event, const Event* end,
                                                          std::string_view text) {
    const Kind kind = event->kind;
    if (kind == Kind::begin) {
        begin(event->id, event->argument);
        return nullptr;
    }
    if (kind < Kind::label || kind > Kind::flush) return apply_to_none(*event, text);
    Op* op = ops_.find(event->id);
    if (op == nullptr)
        return seams_.is_older(event->id) ? nullptr : "about an op that is not in flight";
    if (kind == Kind::stage) {
        const u16 bit = bit_of(event->stage);
        if ((op->plain_stages & bit) != 0) {
            op->at(event->stage) = now_;
            op->plain_stages ^= bit & plain_once;
        } else {
            enter(*op, event->stage);
        }
        return nullptr;
    }
    switch (kind) {
        case Kind::wake: op->producer = event->argument; break;
        case Kind::stall_begin:
        case Kind::stall_end: set_stalled(*op, kind == Kind::stall_begin); break;
        case Kind::label: append_text(op->label, event->text(text)); break;
        case Kind::detail: {
            // An op's end mostly comes next, and the text then need not be kept.
            const std::string_view detail = event->text(text);
            if (event + 1 == end || event[1].id != op->id || !op->detail.empty() ||
                (event[1].kind != Kind::retire && event[1].kind != Kind::flush)) {
                add_detail(*op, detail);
            } else if ((++event)->kind == Kind::retire) {
                retire(*op, detail);
            } else {
                flush(*op, detail);
            }
            break;
        }
        case Kind::retire: retire(*op, op->detail); break;
        default: flush(*op, op->detail); break;
    }
    return nullptr;
}

/// Those that are about no op.
const char* Pipeline::apply_to_none(const Event& event, std::string_view text) {
    if (event.kind == Kind::advance) {
        move_to(now_ + event.cycles());
    } else if (event.kind == Kind::foreign) {
        // The detail of an op with two results goes on after a raw newline.
        Op* broken = broken_detail_ ? ops_.find(*broken_detail_) : nullptr;
        if (broken == nullptr || !event.text(text).starts_with("= "))
            return "that are no Kanata command";
        append_text(broken->detail, event.text(text));
        broken_detail_.reset();
    } else {
        const auto cycle = event.kind == Kind::set_cycle
                               ? parse_integer<i64>(trim(event.text(text)))
                               : std::nullopt;
        if (!cycle) return "with unreadable fields";
        move_to(Cycle{*cycle});
    }
    return nullptr;
}

void Pipeline::add_detail(Op& op, std::string_view text) {
    append_text(op.detail, text);
    if (op.detail.starts_with('(')) broken_detail_ = op.id;
}

void Pipeline::flush(Op& op, std::string_view detail) {
    if (u64 pc = 0; LineCursor(op.label).number<16>(pc))
        threads_[op.thread].wrong_path.add(op.id, {{pc}, flushed_address(detail)});
    threads_[op.thread].flushed += op.flushed_before + 1;
    ++flushed_ops_;
    fetch_stall_ = 0;  // A flush cancels the wait for the wrong path's instructions.
    end(op);
}

void Pipeline::move_to(Cycle cycle) {
    kanata::check_cycle(clock_started_ ? std::optional(now_) : std::nullopt, cycle);
    if (stalled_in_fetch_ > 0 && stalled_later_ == 0 && last_fetch_may_have_missed())
        fetch_stall_ += static_cast<u32>(cycle - now_);
    if (cycle != now_ && !replayed_now_.empty()) find_own_replays();
    now_ = cycle;
    clock_started_ = true;
}

/// When fetch alone stands still, it waits either for its cache or for the renamer, which is out of
/// registers or queue entries. It is not the cache if code from the same line has lately retired.
bool Pipeline::last_fetch_may_have_missed() {
    const Op* op = ops_.find(last_fetched_);
    const auto pc =
        op == nullptr
            ? std::nullopt
            : parse_integer<u64>(std::string_view(op->label).substr(0, op->label.find(' ')), 16);
    return !pc || warm_lines_[*pc / code_line_size % warm_lines_.size()] != *pc / code_line_size;
}

void Pipeline::pass_hole() {
    ops_.end_all();
    stalled_in_fetch_ = stalled_later_ = fetch_stall_ = 0;
    for (Thread& thread : threads_) thread.follows_hole = true;
}

void Pipeline::begin(u32 id, u32 thread_id) {
    if (seams_.begin(id)) pass_hole();
    const u16 thread = kanata::thread_position(threads_, thread_id);
    Op& op = ops_.begin(id);
    last_fetched_ = id;
    op.in_fetch = true;
    op.stalled = false;
    op.marks = 0;
    op.thread = thread;
    op.producer = op.replayer = std::nullopt;
    op.plain_stages = plain_at_first;
    op.fetch_stall = op.replays = op.retry_cycles = op.frozen_cycles = 0;
    op.issues_again = false;
    op.flushed_before = std::exchange(threads_[thread].flushed, 0);
    op.fetch = now_;
    op.times.fill(unknown_cycle);
    op.label.clear();
    op.detail.clear();
    if (clock_started_ && !first_fetch_) first_fetch_ = now_;
}

inline void Pipeline::enter(Op& op, Stage stage) {
    switch (stage) {
        case Stage::committable:
            // A NOP goes from fetch straight to here.
            if (!op.in_fetch) break;
            [[fallthrough]];
        case Stage::rename:
            op.at(Stage::rename) = now_;
            leave_fetch(op);
            break;
        case Stage::execute:
            if (std::exchange(op.issues_again, false)) break;
            op.frozen_cycles = 0;
            op.retry_cycles += static_cast<u32>(now_ - std::exchange(op.at(stage), now_));
            break;
        case Stage::replay:
            ++op.replays;
            op.issues_again = loads_issue_twice_ && (op.marks & Record::found_late) != 0;
            if (replayed_now_.size() < kanata::max_in_flight) replayed_now_.push_back(op.id);
            break;
        case Stage::load_found_late:
            op.marks |= Record::found_late;
            blame_replays_on(op);
            break;
        case Stage::mispredict: op.marks |= Record::mispredicted; break;
        case Stage::order_violation: op.marks |= Record::order_violation; break;
        default: break;
    }
}

inline void Pipeline::leave_fetch(Op& op) {
    if (!op.in_fetch) return;
    set_stalled(op, false);
    op.in_fetch = false;
    op.plain_stages |= bit_of(Stage::committable);
    op.fetch_stall = std::exchange(fetch_stall_, 0);
}

inline void Pipeline::set_stalled(Op& op, bool stalled) {
    if (stalled && !op.stalled) op.stalled_since = now_;
    if (!stalled && op.stalled && op.at(Stage::execute) != unknown_cycle &&
        op.at(Stage::complete) < op.at(Stage::execute))
        op.frozen_cycles += static_cast<u32>(now_ - op.stalled_since);
    (op.in_fetch ? stalled_in_fetch_ : stalled_later_) +=
        static_cast<u32>(stalled) - static_cast<u32>(std::exchange(op.stalled, stalled));
}

/// The replays that a late load causes are logged just before it.
void Pipeline::blame_replays_on(const Op& load) {
    for (const u32 id : replayed_now_) {
        Op* victim = ops_.find(id);
        if (victim != nullptr && victim != &load) victim->replayer = load.id;
    }
    replayed_now_.clear();
}

/// With `LoadPipelineModel="MultiIssue"`, a load that misses sends itself back, to be issued again
/// when its line is near. The log shows that by a replay that no other load caused.
void Pipeline::find_own_replays() {
    for (const u32 id : replayed_now_) {
        Op* load = ops_.find(id);
        if (load != nullptr && load->at(Stage::complete) == unknown_cycle &&
            (load->marks & Record::found_late) != 0)
            load->issues_again = loads_issue_twice_ = true;
    }
    replayed_now_.clear();
}

void Pipeline::end(Op& op) {
    set_stalled(op, false);
    ops_.end(op);
}

u32 Pipeline::distance_to(std::optional<u32> id) const {
    const Retired& op = retired_[id.value_or(0) % retired_.size()];
    return op.id == id && op.index ? static_cast<u32>(next_record_ - *op.index) : 0;
}

/// The dump says when an op was woken, but not by what. It was the producer that was ready last, or
/// a store that the op had learnt to wait for.
u32 Pipeline::infer_waker(const Op& op, const StaticOp& what) const {
    const Thread& thread = threads_[op.thread];
    Producer last;
    for (size_t slot = 0; slot < what.source_count; ++slot) {
        const Producer& producer = thread.writers[what.sources[slot] % thread.writers.size()];
        if (std::pair(producer.wakes, producer.index) > std::pair(last.wakes, last.index))
            last = producer;
    }
    if (what.access != Access::none && last.wakes < op.at(Stage::wake))
        for (const Producer& store : thread.stores)
            if (store.wakes == op.at(Stage::wake)) last = store;
    return last.wakes == unknown_cycle ? 0 : static_cast<u32>(next_record_ - last.index);
}

void Pipeline::note_producer(const Stages& stages, const StaticOp& what, Thread& thread) const {
    const bool executes = stages.select != unknown_cycle && stages.execute != unknown_cycle &&
                          stages.complete >= stages.execute;
    const Producer producer{next_record_, executes
                                              ? stages.select + (stages.complete - stages.execute)
                                              : unknown_cycle};
    for (size_t slot = 0; slot < what.result_count; ++slot)
        thread.writers[what.results[slot] % thread.writers.size()] = producer;
    if (what.access == Access::store)
        thread.stores[thread.store_count++ % thread.stores.size()] = producer;
}

const OpTable::Entry& Pipeline::identify(const Op& op, const Detail& detail) {
    Thread& thread = threads_[op.thread];
    const bool continues = op.fetch == thread.last_fetch && op.label.starts_with(thread.last_pc);
    const u8 micro_op = continues ? thread.next_micro_op : 0;
    const OpTable::Entry* entry =
        table_.find_or_add(op.label, detail.op_class, op.thread, micro_op);
    if (entry == nullptr ||
        (detail.values.known != 0 && (entry->op.result_count != detail.result_count ||
                                      entry->op.source_count != detail.source_count))) {
        reject_line(
            "op {} (\"{}\") is not labelled as Onikiri 2 does it. For another core's log, give a "
            "mapping file with --map",
            op.id, excerpt(op.label));
    }
    if (entry->op.access != Access::none && entry->op.access_size == 0) {
        reject_line(
            "\"{}\" is no RISC-V or Alpha instruction, and no other instruction set is supported",
            excerpt(op.label));
    }
    thread.last_fetch = op.fetch;
    thread.last_pc = {entry->label.data(), entry->pc_length + size_t{1}};
    // A branch ends its instruction, even one that jumps to itself.
    thread.next_micro_op = entry->op.flow == Flow::next ? micro_op + 1 : 0;
    return *entry;
}

Stages Pipeline::stages_of(const Op& op, const StaticOp& what) const {
    return {.fetch = op.fetch,
            .rename = op.at(Stage::rename),
            .dispatch = op.at(Stage::dispatch),
            .select = op.at(Stage::select),
            .execute = op.at(Stage::execute),
            .complete = op.at(Stage::complete),
            .retire = now_,
            .fetch_stall = op.fetch_stall,
            .woken_by = op.at(Stage::wake) == unknown_cycle ? distance_to(op.producer)
                                                            : infer_waker(op, what),
            .replayed_by = distance_to(op.replayer),
            .replays = op.replays,
            .retry_cycles = what.access == Access::load ? op.retry_cycles : 0,
            .flushed_before = op.flushed_before};
}

void Pipeline::retire(Op& op, std::string_view detail_text) {
    // Its commit is in a hole that the next op to begin will show.
    if (op.at(Stage::commit) == unknown_cycle && timed_records_ != 0) {
        threads_[op.thread].follows_hole = true;
        ++uncommitted_;
        return end(op);
    }
    // People strip the details from a log to shrink it. Its timing is still whole.
    const std::optional<Detail> detail = detail_text.empty() ? Detail{} : parse_detail(detail_text);
    if (!detail) {
        reject_line(
            "op {} (\"{}\") is not described as Onikiri 2 does it. For another core's log, give a "
            "mapping file with --map",
            op.id, excerpt(op.label));
    }
    const OpTable::Entry& entry = identify(op, *detail);
    Thread& thread = threads_[op.thread];
    const Cycle commit = op.at(Stage::commit);
    Record record{{.op = entry.id, .thread = op.thread}, {.commit = commit, .marks = op.marks}};
    if (std::exchange(thread.follows_hole, false)) record.set(Record::after_gap);
    if (const auto address = address_of(entry.op, *detail)) {
        record.address = *address;
        record.set(Record::has_address);
    }
    has_values_ |= detail->values.known != 0;
    lacks_addresses_ |= entry.op.access != Access::none && !record.is(Record::has_address);
    const Stages stages = commit == unknown_cycle ? Stages{} : stages_of(op, entry.op);
    if (commit == unknown_cycle) {
        if (clock_started_) reject_line("op {} retires without a commit stage (Cm)", op.id);
        record.commit = {};
        record.set(Record::warm_up);
        if (entry.op.micro_op == 0) ++warm_up_instructions_;
    } else {
        if (!first_fetch_ || commit < *first_fetch_ || commit < thread.last_commit)
            reject_line("op {} commits before an older op, or before the clock starts", op.id);
        thread.last_commit = commit;
        if (entry.op.access == Access::load && stages.execute != unknown_cycle &&
            stages.complete >= stages.execute) {
            const auto latency = static_cast<u32>(stages.complete - stages.execute);
            record.latency = latency - std::min(latency, op.frozen_cycles);
            record.set(Record::has_latency);
        }
        ++timed_records_;
    }
    if (lacks_producers_) note_producer(stages, entry.op, thread);
    thread.wrong_path.pass_on_before(op.id, sink_);
    sink_.append(record, stages, program_values(entry, *detail));
    const u64 line = entry.op.pc.value / code_line_size;
    warm_lines_[line % warm_lines_.size()] = line;
    retired_[op.id % retired_.size()] = {op.id, next_record_};
    ++next_record_.value;
    end(op);
}

void Pipeline::finish(TraceInfo& info) const {
    info.format = "kanata";
    info.producer = "Onikiri 2";
    info.first_cycle = first_fetch_.value_or(now_);
    info.last_cycle = now_;
    // Each of Onikiri's hardware threads runs a process of its own.
    for (const Thread& thread : threads_)
        info.threads.push_back({.id = thread.id,
                                .address_space = thread.id,
                                .code_space = static_cast<u16>(info.threads.size())});
    info.warm_up_instructions = warm_up_instructions_;
    info.flushed_ops = flushed_ops_;
    seams_.describe(info);
    if (uncommitted_ != 0 && info.holes == 0)
        info.caveats.push_back(
            fmt::format("{} ops retire with no commit stage (Cm), and are left out.",
                        with_commas(uncommitted_)));
    const char* keep_details = "keep the log's detail lines";
    info.tells.values = Ability::unless(!has_values_, keep_details);
    info.tells.addresses = Ability::unless(lacks_addresses_, keep_details);
    ops_.for_each_live([&](const Op& op) {
        ++info.unfinished_ops;
        // The simulation ends as the exit call commits, so that call never retires.
        const bool calls_system = op.label.find("ecall(") != std::string::npos ||
                                  op.label.find("callsys(") != std::string::npos;
        if (calls_system && op.at(Stage::commit) == now_) info.reaches_exit = true;
    });
}

}  // namespace cycleprof::onikiri
