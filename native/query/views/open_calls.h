#pragma once

#include "query/calls/call_walker.h"

namespace cycleprof {

/// A call that has not yet ended, with what some gatherer keeps for it.
template <typename State>
struct OpenCall {
    Activation how;
    /// The first and the latest of its own records, selected or not. A call that is older than the
    /// trace has none until the trace returns to it.
    OpId first_op = no_id;
    OpId last_op = no_id;
    State state{};
};

/// Its routine. Past the table's routines come code with no symbol whose entry is unknown, and then
/// that which is entered at each op.
template <typename State>
u32 callee_number(const OpenCall<State>& call, u32 routine_count) {
    const bool goes_by_entry =
        call.how.routine == routine_count && call.how.start != Activation::Start::unseen;
    return call.how.routine + (goes_by_entry ? call.first_op + 1 : 0);
}

/// Walks a selection, and tells a gatherer of the calls that have a selected record:
///
///     open(call, caller)          just before the first such record; `caller` may be null
///     add(call, event, selected)  for each record, selected or not, with its innermost call
///     close(call, caller, ending)
template <typename State, typename Gatherer>
void walk_open_calls(const Selection& selection, bool with_inlined_calls, Gatherer& gatherer) {
    struct Stack {
        std::vector<OpenCall<State>> calls;
        size_t opened = 0;

        OpenCall<State>* caller_of(size_t at) { return at == 0 ? nullptr : &calls[at - 1]; }
    };

    struct Listener final : CallListener {
        Listener(Gatherer& whom, size_t threads) : told(whom), stacks(threads) {}

        void enter(const Activation& how, RecordIndex /*at*/) override {
            stacks[how.thread].calls.push_back({how});
        }

        void leave(const Activation& how, Ending ending) override {
            Stack& stack = stacks[how.thread];
            if (stack.opened == stack.calls.size())
                told.close(stack.calls.back(), stack.caller_of(--stack.opened), ending);
            stack.calls.pop_back();
        }

        Gatherer& told;
        std::vector<Stack> stacks;
    } listener(gatherer, selection.index().trace().threads.size());

    CallWalker(selection, listener, with_inlined_calls)
        .walk([&](const Event& event, bool is_selected) {
            Stack& stack = listener.stacks[event.record.thread];
            OpenCall<State>& top = stack.calls.back();
            top.last_op = event.record.op;
            if (top.first_op == no_id) top.first_op = event.record.op;
            for (; is_selected && stack.opened < stack.calls.size(); ++stack.opened)
                gatherer.open(stack.calls[stack.opened], stack.caller_of(stack.opened));
            gatherer.add(top, event, is_selected);
        });
}

}  // namespace cycleprof
