#include "query/calls/call_meter.h"

#include "base/error.h"

namespace cycleprof {

CallMeter::CallMeter(const Index& index, const std::vector<FunctionChoice>& functions, Sink sink)
    : function_of_routine_(index.routines().size() + 1, no_id),
      sink_(std::move(sink)),
      threads_(index.trace().threads.size(), {.open_counts = std::vector<u64>(functions.size())}) {
    for (u32 function = 0; function < functions.size(); ++function) {
        for (const u32 routine : functions[function].routines) {
            if (routine >= index.routines().size()) fail("That function is another trace's.");
            function_of_routine_[routine] = function;
        }
    }
}

void CallMeter::enter(const Activation& activation, RecordIndex at) {
    Thread& thread = threads_[activation.thread];
    const u32 caller = thread.routines.empty() ? no_id : thread.routines.back();
    thread.routines.push_back(activation.routine);
    if (function_of(activation) == no_id || activation.start == Activation::Start::split) return;
    MeteredCall call{activation, caller, at, thread.open_counts[function_of(activation)]++ != 0};
    if (auto paused = thread.paused.extract({activation.depth, activation.copy})) {
        if (activation.is_new()) {
            close(paused.mapped());
        } else {
            call = paused.mapped();
        }
    }
    thread.open.push_back({call, thread.sums});
}

void CallMeter::leave(const Activation& activation, Ending ending) {
    Thread& thread = threads_[activation.thread];
    thread.routines.pop_back();
    while (!activation.is_inlined() && !thread.paused.empty() &&
           thread.paused.rbegin()->first.first == activation.depth)
        close(thread.paused.extract(std::prev(thread.paused.end())).mapped());
    if (function_of(activation) == no_id || activation.start == Activation::Start::split) return;
    auto [call, before] = thread.open.back();
    thread.open.pop_back();
    --thread.open_counts[function_of(activation)];
    thread.started = std::min(thread.started, thread.open.size());
    call.ticks += thread.sums.ticks - before.ticks;
    call.instructions += thread.sums.instructions - before.instructions;
    call.left_out += thread.sums.left_out - before.left_out;
    if (ending == Ending::paused) {
        thread.paused.emplace(std::pair(activation.depth, activation.copy), call);
    } else {
        call.ending = ending;
        close(call);
    }
}

void CallMeter::close(MeteredCall call) const {
    if (!call.is_whole()) call.weight = 1;
    call.ticks /= call.weight;
    call.instructions /= call.weight;
    if (call.start != unknown_cycle) sink_(call);
}

}  // namespace cycleprof
