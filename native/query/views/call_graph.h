#pragma once

#include "query/selection.h"

namespace cycleprof {

/// The calls that one instruction makes to one entry. Inlined calls are not among them. Of a call
/// that is older than the trace, `site` is where it returns to, and `entry` any op of the callee's.
struct CallEdge {
    OpId site = 0;
    OpId entry = 0;
    u64 calls = 0;
    /// Inclusive. A recursive call's is in the outermost call of that function, and not here.
    Cost cost;
};

struct CallGraph {
    std::vector<CallEdge> edges;
    /// For each op, the entry of the first call that ran it, if the trace has that. It stands in
    /// for the function of code with no symbol.
    std::vector<OpId> entries;
};

CallGraph trace_call_graph(const Selection& selection);

/// One call of a compiled function, as far as it is selected.
struct CallSpan {
    u32 routine = 0;
    OpId entry = no_id;  ///< If the trace has it.
    u16 thread = 0;
    /// By its thread's own clock, which counts the ticks charged since the trace's first cycle.
    u64 start = 0;
    u64 end = 0;
    u64 instructions = 0;
    bool is_partial = false;
    bool starts_with_caller = false;
};

/// Hands over each call as it ends. Those of one thread nest.
void list_call_spans(const Selection& selection, const std::function<void(const CallSpan&)>& take);

}  // namespace cycleprof
