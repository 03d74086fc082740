#include "query/calls/inlined_calls.h"

#include <algorithm>

namespace cycleprof {
namespace {

/// GCC describes the part that it splits off a function as a call of the function, on its first
/// line.
bool is_split_part(const Index& index, const Place& place) {
    const Place& site = index.places()[place.caller];
    return site.routine == place.routine && site.line == index.routines()[place.routine].line;
}

template <typename State>
void restore(std::vector<State>& states, std::vector<std::pair<u32, State>>& saved, size_t size) {
    for (; saved.size() > size; saved.pop_back()) states[saved.back().first] = saved.back().second;
}

}  // namespace

InlineChains::InlineChains(const Index& index) {
    const std::span<const Place> places = index.places();
    std::vector<u32> chain_of_place(places.size());
    IntegerMap<u32> chain_of_copy;
    for (size_t id = 0; id < places.size(); ++id) {
        const Place& place = places[id];
        if (place.caller == no_id) continue;
        const u32 outer = chain_of_place[id] = chain_of_place[place.caller];
        if (place.routine == no_id || is_split_part(index, place)) continue;
        const auto [entry, added] = chain_of_copy.try_emplace(place.copy, chains_.size());
        if (added) {
            std::vector<u32> chain = chains_[outer];
            chain.push_back(place.copy);
            chains_.push_back(std::move(chain));
        }
        chain_of_place[id] = entry->second;
    }
    for (const OpOrigin& origin : index.op_origins())
        chain_of_op_.push_back(origin.place == no_id ? 0 : chain_of_place[origin.place]);
}

template <typename State>
State& InlinedCalls::in_this_frame(std::vector<State>& states, Saved<State>& saved, u32 id) {
    if (id >= states.size()) states.resize(size_t{id} + 1);
    State& state = states[id];
    if (state.frame != frames_.back().serial) {
        saved.emplace_back(id, state);
        state = {frames_.back().serial};
    }
    return state;
}

InlinedCalls::Call& InlinedCalls::call_of(u32 copy) {
    return in_this_frame(calls_, saved_calls_, copy);
}

void InlinedCalls::leave_frame() {
    restore(calls_, saved_calls_, frames_.back().saved_calls);
    restore(ops_, saved_ops_, frames_.back().saved_ops);
    frames_.pop_back();
}

void InlinedCalls::resume(u32 copy) {
    Call& call = call_of(copy);
    call.last_gap = time_;
    if (call.branches_at_pause != frames_.back().branches) call.last_branching_gap = time_;
}

size_t InlinedCalls::execute(OpId op, std::span<const u32> chain) {
    const u64 last = std::exchange(in_this_frame(ops_, saved_ops_, op).time, time_);
    size_t first_new = chain.size();
    for (size_t level = 0; level < chain.size(); ++level) {
        Call& call = call_of(chain[level]);
        const u64 gap = op == call.first_op ? call.last_gap : call.last_branching_gap;
        if (call.start == 0 || (last >= call.start && last < gap))
            first_new = std::min(first_new, level);
        if (level < first_new) continue;
        call.start = time_;
        call.first_op = op;
    }
    ++time_;
    return first_new;
}

}  // namespace cycleprof
