#include "readers/mapped/follower.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "readers/mnemonics.h"

namespace cycleprof::mapped {
namespace {

using kanata::Event;
using kanata::Stage;
using Kind = Event::Kind;

constexpr size_t longest_op_text = 1 << 14;
constexpr const char* mapping_advice =
    "Say where it is in a mapping file, with --map or prof-load -map";

/// An op that is replayed has its address each time, and the last is the true one.
std::optional<u64> find_last(const Patterns& patterns, std::string_view text) {
    std::optional<u64> number;
    for_each_match(patterns, text, [&](const Pattern::Match& match) { number = match.number; });
    return number;
}

/// What follows the PC, less an encoding in brackets and the colon.
std::string_view disassembly_in(std::string_view rest) {
    rest = trim(rest);
    if (rest.starts_with('(')) rest.remove_prefix(std::min(rest.find(')'), rest.size() - 1) + 1);
    rest.remove_prefix(std::min(rest.find_first_not_of(": \t"), rest.size()));
    return rest.starts_with("DASM") ? "" : rest;
}

}  // namespace

const char* Follower::take(std::span<const Event>& events, std::string_view text) {
    for (; !events.empty(); events = events.subspan(1))
        if (const char* problem = apply(events.front(), text)) return problem;
    return nullptr;
}

const char* Follower::apply(const Event& event, std::string_view text) {
    switch (event.kind) {
        case Kind::advance: move_to(now_.value + event.cycles()); return nullptr;
        case Kind::set_cycle: {
            const auto cycle = parse_integer<i64>(trim(event.text(text)));
            if (cycle) move_to(*cycle);
            return cycle ? nullptr : "with unreadable fields";
        }
        case Kind::begin: begin(event.id, event.argument); return nullptr;
        case Kind::malformed: return "with unreadable fields";
        case Kind::foreign: return "that are no Kanata command";
        case Kind::label:
        case Kind::detail: add_text(event, event.text(text)); return nullptr;
        default: break;
    }
    Op* op = ops_.find(event.id);
    if (op == nullptr) {
        ++late_lines_;
        return event.kind == Kind::retire && !seams_.is_older(event.id)
                   ? "that retire an op that is not in flight"
                   : nullptr;
    }
    if (event.kind == Kind::stage) enter(*op, event.stage);
    if (event.kind == Kind::retire) retire(*op);
    if (event.kind == Kind::flush) flush(*op);
    return nullptr;
}

void Follower::move_to(i64 cycle) {
    kanata::check_cycle(first_fetch_ ? std::optional(now_) : std::nullopt, {cycle});
    now_ = {cycle};
}

void Follower::begin(u32 id, u32 thread_id) {
    if (seams_.begin(id)) {
        ops_.end_all();
        for (Thread& thread : threads_) thread.follows_hole = true;
    }
    const u16 thread = kanata::thread_position(threads_, thread_id);
    Op& op = ops_.begin(id);
    op.thread = thread;
    op.missed = op.mispredicted = false;
    op.commit = op.first_execute = unknown_cycle;
    op.stages = {.fetch = now_};
    op.label.clear();
    op.detail.clear();
    if (!first_fetch_) first_fetch_ = now_;
}

void Follower::enter(Op& op, Stage stage) {
    Stages& stages = op.stages;
    // Some cores repeat a stage for as long as the op stalls in it.
    const auto first = [&](Cycle& time) { time = time == unknown_cycle ? now_ : time; };
    switch (stage) {
        case Stage::rename: first(stages.rename); break;
        case Stage::dispatch: first(stages.dispatch); break;
        case Stage::select: stages.select = now_; break;
        case Stage::execute:
            first(op.first_execute);
            stages.execute = now_;
            break;
        case Stage::complete: stages.complete = now_; break;
        case Stage::commit: op.commit = now_; break;
        case Stage::load_found_late: op.missed = true; break;
        case Stage::mispredict: op.mispredicted = true; break;
        default: break;
    }
}

void Follower::add_text(const Event& event, std::string_view text) {
    Op* op = ops_.find(event.id);
    for (u64 back = 1; op == nullptr && back <= std::min<u64>(retired_count_, retired_.size());
         ++back)
        if (Op& retired = retired_[(retired_count_ - back) % retired_.size()];
            retired.id == event.id)
            op = &retired;
    if (op == nullptr) {
        ++late_lines_;
        return;
    }
    std::string& whole = event.kind == Kind::label ? op->label : op->detail;
    if (whole.size() >= longest_op_text) return;
    if (!whole.empty()) whole += ' ';
    whole += text.substr(0, longest_op_text);
}

std::optional<Address> Follower::address_of(const Op& op) const {
    std::optional<u64> address = find_last(mapping_.address, op.detail);
    if (!address) address = find_last(mapping_.address, op.label);
    return address ? std::optional(Address{*address}) : std::nullopt;
}

void Follower::flush(Op& op) {
    Thread& thread = threads_[op.thread];
    if (const std::optional<Pattern::Match> pc = find_first(mapping_.pc, op.label))
        thread.wrong_path.add(op.id, {{pc->number}, address_of(op)});
    ++thread.flushed;
    ++flushed_ops_;
    ops_.end(op);
}

void Follower::retire(Op& op) {
    Thread& thread = threads_[op.thread];
    has_commit_stage_ |= op.commit != unknown_cycle;
    op.commit = thread.last_commit =
        std::max(op.commit == unknown_cycle ? now_ : op.commit, thread.last_commit);
    op.stages.retire = now_;
    op.follows_hole = std::exchange(thread.follows_hole, false);
    op.stages.flushed_before = std::exchange(thread.flushed, 0);
    // The first op shows at once, and on its own line, whether we can read this dialect.
    if (retired_count_ == 0 && !op.label.empty() && !find_first(mapping_.pc, op.label))
        identify(op, false);
    Op& slot = retired_[retired_count_ % retired_.size()];
    if (retired_count_++ >= retired_.size()) yield(slot);
    slot = op;
    ops_.end(op);
}

OpId Follower::identify(const Op& op, bool has_address) {
    const std::optional<Pattern::Match> pc = find_first(mapping_.pc, op.label);
    if (!pc && !op.label.empty())
        reject_line("no PC is found in the label of op {} (\"{}\"). {}", op.id, excerpt(op.label),
                    mapping_advice);
    const Address address{pc ? pc->number : 0};
    Thread& thread = threads_[op.thread];
    const StaticOp* last = thread.last_op == no_id ? nullptr : &table_[thread.last_op];
    unlabelled_ += pc ? 0 : 1;
    counting_up_ += last != nullptr && address == last->pc + 1 ? 1 : 0;
    const auto says = [&](const Patterns& patterns) {
        return find_first(patterns, op.label) || find_first(patterns, op.detail);
    };
    // A core that splits an instruction gives its parts one PC, and one fetch or a mark.
    const bool continues = pc && last != nullptr && last->pc == address && last->micro_op < 255 &&
                           (mapping_.part.empty() ? last->op_class != OpClass::branch &&
                                                        op.stages.fetch == thread.last_fetch
                                                  : says(mapping_.part));
    const u8 micro_op = continues ? last->micro_op + 1 : 0;
    thread.last_fetch = op.stages.fetch;

    u64 key = address.value + (pair_key(op.thread, micro_op) * 0x9e3779b97f4a7c15);
    for (auto found = ids_.find(key); found != ids_.end(); found = ids_.find(++key))
        if (const StaticOp& known = table_[found->second];
            known.pc == address && known.module == op.thread && known.micro_op == micro_op)
            return thread.last_op = found->second;
    const std::string_view text =
        pc ? disassembly_in(std::string_view(op.label).substr(pc->end)) : "";
    StaticOp added = op_from_disassembly(text);
    if (!is_riscv_disassembly(text)) {
        // The rest of a label may be anything, and only the ELF can tell what the op is.
        added = {.mnemonic_letters = added.mnemonic_letters,
                 .is_raw = true,
                 .flops_vary = pc.has_value()};
        has_unknown_text_ |= pc.has_value();
    }
    if (mapping_.marks_all_accesses) added.access = Access::none;
    if (says(mapping_.atomic)) {
        added.access = Access::atomic;
    } else if (says(mapping_.store)) {
        added.access = Access::store;
    } else if (says(mapping_.load) || (has_address && added.access == Access::none)) {
        added.access = Access::load;
    }
    if (added.access != Access::none) added.access_size = std::max<u8>(added.access_size, 1);

    added.pc = address;
    added.module = op.thread;
    added.micro_op = micro_op;
    sink_.define(table_.emplace_back(added));
    return thread.last_op = ids_[key] = static_cast<OpId>(table_.size() - 1);
}

void Follower::yield(const Op& op) {
    const auto says = [&](const Patterns& patterns) {
        return find_first(patterns, op.label) || find_first(patterns, op.detail);
    };
    const std::optional<Address> address = address_of(op);
    const OpId last = threads_[op.thread].last_op;
    Record record{{address.value_or(Address{}), identify(op, address.has_value()), op.thread},
                  {op.commit}};
    const StaticOp& what = table_[record.op];
    if (op.mispredicted || says(mapping_.mispredict)) record.set(Record::mispredicted);
    // A trap flushes the pipeline, or at least stops the fetch.
    if (last != no_id &&
        (op.follows_hole || op.stages.flushed_before != 0 || table_[last].pc.value == 0))
        record.set(Record::after_gap);
    has_dispatch_ |= op.stages.dispatch != unknown_cycle;
    if (what.access == Access::none) {
        record.address = {};
    } else {
        ++accesses_;
        addresses_ += address ? 1 : 0;
        if (address) record.set(Record::has_address);
    }
    const bool marks_misses =
        !mapping_.miss.empty() || std::ranges::count(mapping_.stages, Stage::load_found_late,
                                                     [](const auto& it) { return it.second; }) != 0;
    if (marks_misses && (what.access != Access::none || what.flops_vary))
        record.supplier = op.missed || says(mapping_.miss) ? Supplier::beyond_l1
                          : what.access == Access::store   ? Supplier::unstated
                                                           : Supplier::l1;
    if (what.access == Access::load && op.first_execute != unknown_cycle &&
        op.stages.complete >= op.first_execute) {
        record.latency =
            static_cast<u32>(std::min<i64>(op.stages.complete - op.first_execute, 1 << 30));
        record.set(Record::has_latency);
        has_latencies_ = true;
    }
    has_misses_ |= record.supplier == Supplier::beyond_l1;
    has_mispredicts_ |= record.is(Record::mispredicted);
    threads_[op.thread].wrong_path.pass_on_before(op.id, sink_);
    sink_.append(record, op.stages, {});
}

void Follower::say_what_it_tells(TraceInfo& info) const {
    const auto give = [](const char* keys) {
        return fmt::format("if the log has them, give {} in a mapping file", keys);
    };
    const auto has_stage = [&](Stage stage) {
        return std::ranges::any_of(mapping_.stages,
                                   [&](const auto& it) { return it.second == stage; });
    };
    Abilities& tells = info.tells;

    tells.accesses =
        Ability::unless(has_unknown_text_ && mapping_.load.empty(), "give the program's ELF");
    tells.addresses = Ability::unless(
        mapping_.address.empty() || addresses_ < accesses_ - accesses_ / 100, give("address"));
    tells.misses =
        Ability::unless(mapping_.miss.empty() && !has_stage(Stage::load_found_late), give("miss"));
    tells.load_latencies = Ability::unless(!has_latencies_, give("execute and complete"));
    tells.mispredicts = Ability::unless(
        mapping_.mispredict.empty() && !has_stage(Stage::mispredict), give("mispredict"));
    tells.stages = Ability::unless(!has_dispatch_, give("dispatch"));
    tells.values = {false, "only Onikiri's and gem5's are read"};
    if (has_stage(Stage::commit) && !has_commit_stage_)
        info.caveats.emplace_back(
            "No op enters the mapping's commit stage, so each commits at its R line.");
    const auto has_access = [&](Access access) {
        return std::ranges::count(table_, access, &StaticOp::access) != 0;
    };
    for (const auto& [key, is_unmatched] :
         {std::pair{"miss", tells.misses && !has_misses_},
          {"mispredict", tells.mispredicts && !has_mispredicts_},
          {"load", !mapping_.load.empty() && !has_access(Access::load)},
          {"store", !mapping_.store.empty() && !has_access(Access::store)}}) {
        if (!mapping_.is_users || !is_unmatched) continue;
        info.caveats.push_back(fmt::format(
            "No retired op has the mapping's mark of a {}. If some should, check that line: all "
            "after its \"=\" counts, even quotes or a comment.",
            key));
    }
    if (unlabelled_ != 0)
        info.caveats.push_back(fmt::format("{} retired ops have no label. They count at address 0.",
                                           with_commas(unlabelled_)));
}

void Follower::finish(TraceInfo& info) {
    for (u64 number = retired_count_ - std::min<u64>(retired_count_, retired_.size());
         number < retired_count_; ++number)
        yield(retired_[number % retired_.size()]);
    if (unlabelled_ == retired_count_)
        reject_line("no op has a label, so there is no PC to charge its cycles to");
    if (mapping_.is_guessed && counting_up_ > retired_count_ / 2)
        reject_line("the first number of the labels counts the ops, and is not their PC. {}",
                    mapping_advice);
    info.format = "kanata";
    info.producer = mapping_.core;

    info.first_cycle = first_fetch_.value_or(now_);
    info.last_cycle = now_;
    // A log does not say whether its threads run the same code.
    for (const Thread& thread : threads_)
        info.threads.push_back(
            {.id = thread.id, .code_space = static_cast<u16>(info.threads.size())});
    info.flushed_ops = flushed_ops_;
    seams_.describe(info);
    // A core's log does not show where its program ends.
    info.reaches_exit = info.cut.empty();
    if (late_lines_ != 0) info.unused_lines["about an op that has ended"] = late_lines_;
    ops_.for_each_live([&](const Op&) { ++info.unfinished_ops; });
    say_what_it_tells(info);
}

}  // namespace cycleprof::mapped
