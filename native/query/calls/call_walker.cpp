#include "query/calls/call_walker.h"

#include <algorithm>
#include <ranges>

#include "analysis/objects/call_stack.h"

namespace cycleprof {
namespace {

using Start = Activation::Start;

/// An interpreter may run as one chain of tail calls. Past this many, each replaces the last.
constexpr u32 longest_tail_chain = 1 << 14;
/// On Alpha a call may skip the two instructions that set the global pointer.
constexpr u64 latest_entry = 8;
/// How far down a stack to look for the function that an unexplained jump lands in.
constexpr size_t deepest_search = 1 << 12;

/// Whether `function` was compiled apart from the rest of a call that is under way.
bool is_part_of(const Index& index, u32 function, const Activation& caller) {
    if (function == no_id) return false;
    const Function& it = index.functions()[function];
    return it.kind == Function::Kind::body ||
           (it.kind != Function::Kind::whole && it.kind != Function::Kind::stub &&
            it.routine == caller.routine);
}

class Deaf final : public CallListener {
    void enter(const Activation& /*activation*/, RecordIndex /*at*/) override {}

    void leave(const Activation& /*activation*/, Ending /*ending*/) override {}
};

}  // namespace

CallWalker::CallWalker(const Selection& selection, CallListener& listener, bool with_inlined_calls)
    : selection_(selection),
      index_(selection.index()),
      origins_(index_.op_origins()),
      listener_(listener),
      chains_(with_inlined_calls ? std::optional(InlineChains(index_)) : std::nullopt),
      cutter_(index_, chains_ ? &*chains_ : nullptr),
      threads_(index_.trace().threads.size()) {
    for (size_t number = 0; number < threads_.size(); ++number)
        threads_[number].is_unanalysed = SpanCutter::lacks_transfers(index_, number);
}

void CallWalker::walk_spans(const SpanVisitor& visit) {
    find_older_frames();
    const std::vector<size_t> blocks = selection_.blocks();
    walk_blocks(blocks.empty() ? 0 : blocks.back() + 1, visit);
}

void CallWalker::walk_blocks(size_t end, const SpanVisitor& visit) {
    struct CutBatch {
        RecordBatch batch;
        std::vector<SpanCutter::Cut> cuts;
    };
    in_order<CutBatch>(
        end,
        [&](CutBatch& it, size_t block) {
            selection_.read(block, it.batch);
            cutter_.cut(it.batch, it.cuts);
        },
        [&](const CutBatch& it, size_t) {
            const bool is_all_selected = selection_.contains_all(it.batch);
            for (size_t at = 0; at + 1 < it.cuts.size(); ++at) {
                const SpanCutter::Cut from = it.cuts[at];
                const SpanCutter::Cut to = it.cuts[at + 1];
                const u16 thread = it.batch.records[from.at].thread;
                if (selection_.has_thread(thread))
                    advance({it.batch, from.at, to.at, thread, is_all_selected},
                            to.branches_before - from.branches_before, visit);
            }
            return true;
        },
        [&](size_t block) { selection_.show_progress(block); });
    for (Thread& thread : threads_)
        while (!thread.frames.empty()) pop(thread, Ending::cut);
}

void CallWalker::advance(const RecordSpan& span, u32 branches, const SpanVisitor& visit) {
    const Event event = selection_.event_at(span.batch, span.begin);
    Thread& thread = threads_[span.thread];
    const OpId op = event.record.op;
    const Transfer transfer =
        thread.is_unanalysed ? transfer_by_flow(thread, event) : span.batch.transfers[span.begin];
    if (!transfer.is_none() || thread.frames.empty() ||
        thread.frames.back().function != origins_[op].function)
        change_frames(thread, event, transfer);
    if (chains_ && !chains_->of(op).empty()) {
        follow_inlining(thread, span, visit);
    } else {
        pop_inlined(thread, thread.frames.back().activation + 1, Ending::paused);
        thread.inlined.count_branches(branches);
        visit(span);
    }
    thread.frames.back().op = span.batch.records[span.end - 1].op;
}

Transfer CallWalker::transfer_by_flow(const Thread& thread, const Event& event) const {
    if (thread.frames.empty() || thread.frames.back().op == no_id || event.op.micro_op != 0)
        return {};
    const Flow flow = index_.ops()[thread.frames.back().op].flow;
    return {.left = flow == Flow::ret ? 1U : 0U, .entered = flow == Flow::call ? 1U : 0U};
}

/// A trace that starts inside calls shows each of their callers when it returns to it.
void CallWalker::find_older_frames() {
    bool starts_inside = false;
    for (size_t number = 0; number < threads_.size(); ++number)
        starts_inside |=
            !threads_[number].is_unanalysed && !index_.analysis().threads[number].starts_at_entry;
    if (!starts_inside) return;
    Deaf deaf;
    CallWalker scout(selection_, deaf, false);
    scout.walk_blocks(index_.records().blocks().size(), [](const RecordSpan&) {});
    for (size_t number = 0; number < threads_.size(); ++number)
        threads_[number].older = std::move(scout.threads_[number].older);
}

u32 CallWalker::routine_of(OpId op) const {
    const u32 function = origins_[op].function;
    return function == no_id ? static_cast<u32>(index_.routines().size())
                             : index_.functions()[function].routine;
}

void CallWalker::change_frames(Thread& thread, const Event& event, Transfer transfer) {
    const u32 function = origins_[event.record.op].function;
    const u32 routine = routine_of(event.record.op);
    if (thread.frames.empty())
        for (const u32 older : std::views::reverse(thread.older))
            push(thread, event, older, Start::unseen, no_id);
    const Ending ending = transfer.abandoned != 0 ? Ending::unwound : Ending::returned;
    for (u32 left = transfer.left; left > 0 && !thread.frames.empty(); --left)
        for (u32 chain = thread.frames.back().tail_calls + 1; chain > 0; --chain)
            pop(thread, ending);
    if (thread.frames.empty()) {
        const bool starts_program =
            index_.analysis().threads[event.record.thread].starts_at_entry && thread.older.empty();
        thread.older.push_back(routine);
        push(thread, event, routine, starts_program ? Start::called : Start::unseen, no_id);
    } else if (transfer.entered != 0) {
        const bool is_split = is_part_of(index_, function, thread.stack.back());
        const OpId call = thread.frames.back().op;
        push(thread, event, routine, is_split ? Start::split : Start::called,
             call == no_id ? no_id : origins_[call].place);
    } else if (thread.stack[thread.frames.back().activation].routine != routine) {
        move_sideways(thread, event, transfer.left != 0);
    }
    thread.frames.back().function = function;
}

/// Control is in another function, with no call or return to explain it.
void CallWalker::move_sideways(Thread& thread, const Event& event, bool has_returned) {
    const u32 function = origins_[event.record.op].function;
    const u32 routine = routine_of(event.record.op);
    const Frame top = thread.frames.back();
    const Activation caller = thread.stack[top.activation];
    has_returned |= top.op == no_id || index_.ops()[top.op].flow == Flow::ret;
    const bool is_entry = !has_returned && function != no_id &&
                          event.op.pc - index_.functions()[function].start <= latest_entry;
    const bool may_unwind = has_returned || !index_.analysis().tells.values;
    const size_t reach = is_entry     ? 0
                         : may_unwind ? std::min(thread.frames.size() - 1, deepest_search)
                                      : top.tail_calls;
    for (size_t down = 1; down <= reach; ++down) {
        if (thread.stack[thread.frames.rbegin()[static_cast<std::ptrdiff_t>(down)].activation]
                .routine != routine)
            continue;
        const Ending ending = down <= top.tail_calls + 1 ? Ending::returned : Ending::unwound;
        for (; down > 0; --down) pop(thread, ending);
        return;
    }
    // A stub is no caller: the function that it leads to takes its place.
    if (!has_returned && top.function != no_id &&
        index_.functions()[top.function].kind == Function::Kind::stub) {
        pop(thread, Ending::returned);
        push(thread, event, routine, caller.start, caller.site);
        thread.frames.back().tail_calls = top.tail_calls;
        return;
    }
    // Nor is one of a static program's, which has no name.
    const bool is_stub = caller.routine == index_.routines().size() && top.tail_calls == 0;
    if (has_returned || is_stub) {
        for (u32 chain = top.tail_calls + 1; chain > 0; --chain) pop(thread, Ending::returned);
        push(thread, event, routine, has_returned ? Start::unseen : caller.start,
             has_returned ? no_id : caller.site);
        return;
    }
    if (top.tail_calls == longest_tail_chain) pop(thread, Ending::returned);
    const bool is_split = is_part_of(index_, function, thread.stack.back());
    const u32 tail_calls = thread.frames.back().tail_calls + 1;
    push(thread, event, routine, is_split ? Start::split : Start::tail_called,
         origins_[top.op].place);
    thread.frames.back().tail_calls = tail_calls;
}

/// Any of the records may start one of its inlined calls anew, which cuts the span again.
void CallWalker::follow_inlining(Thread& thread, const RecordSpan& span, const SpanVisitor& visit) {
    const RecordBatch& batch = span.batch;
    const std::span<const u32> chain = chains_->of(batch.records[span.begin].op);
    const size_t first = thread.frames.back().activation + 1;
    size_t common = 0;
    while (common < chain.size() && first + common < thread.stack.size() &&
           thread.stack[first + common].copy == chain[common])
        ++common;
    pop_inlined(thread, first + common, Ending::paused);
    for (const u32 copy : chain.subspan(common)) thread.inlined.resume(copy);
    size_t begin = span.begin;
    for (size_t at = begin; at < span.end; ++at) {
        const OpId op = batch.records[at].op;
        const size_t first_new = thread.inlined.execute(op, chain);
        if (at == span.begin || first_new < chain.size()) {
            if (at != begin) visit(span.part(std::exchange(begin, at), at));
            enter_inlined(thread, selection_.event_at(batch, at), first_new);
        }
        thread.inlined.count_branches(cutter_.branches_of(op));
    }
    visit(span.part(begin, span.end));
}

/// Puts on the stack those of the event's inlined calls that are not there, or that start anew.
void CallWalker::enter_inlined(Thread& thread, const Event& event, size_t first_new) {
    const std::span<const u32> chain = chains_->of(event.record.op);
    const size_t first = thread.frames.back().activation + 1;
    pop_inlined(thread, first + first_new, Ending::paused);
    for (size_t level = thread.stack.size() - first; level < chain.size(); ++level) {
        const Place& place = index_.places()[chain[level]];
        thread.stack.push_back({place.routine, chain[level], place.caller,
                                static_cast<u32>(thread.frames.size()), event.record.thread,
                                level < first_new ? Start::resumed : Start::called});
        listener_.enter(thread.stack.back(), event.index);
    }
}

void CallWalker::push(Thread& thread, const Event& event, u32 routine, Start start, u32 site) {
    // With no ELF, the analysis has not followed the calls.
    if (thread.is_unanalysed) CallStack::check_depth(thread.frames.size());
    thread.frames.push_back({.activation = thread.stack.size()});
    thread.inlined.enter_frame();
    thread.stack.push_back(
        {routine, no_id, site, static_cast<u32>(thread.frames.size()), event.record.thread, start});
    listener_.enter(thread.stack.back(), event.index);
}

void CallWalker::pop_inlined(Thread& thread, size_t kept, Ending ending) {
    for (; thread.stack.size() > kept; thread.stack.pop_back()) {
        thread.inlined.pause(thread.stack.back().copy);
        listener_.leave(thread.stack.back(), ending);
    }
}

void CallWalker::pop(Thread& thread, Ending ending) {
    pop_inlined(thread, thread.frames.back().activation + 1, ending);
    listener_.leave(thread.stack.back(), ending);
    thread.stack.pop_back();
    thread.frames.pop_back();
    thread.inlined.leave_frame();
}

}  // namespace cycleprof
