#pragma once

#include "query/calls/call_meter.h"
#include "query/calls/call_tree.h"
#include "query/calls/routines.h"
#include "query/digests/store.h"

namespace cycleprof {

/// One function's calls, summed as they end, which in a recursion is not the order that they began
/// in.
struct CallSums {
    /// The calling routine and place; whether it is inlined, a tail call, and recursive.
    using Caller = std::tuple<u32, u32, bool, bool, bool>;

    u64 calls = 0;
    u64 recursive_calls = 0;
    u64 inlined_calls = 0;
    u64 partial_calls = 0;
    Cost inlined;  ///< The code that is inlined into it.
    /// These four are of whole calls.
    std::optional<Spread> call_ticks;
    std::optional<u64> first_ticks;
    std::optional<Spread> later_ticks;
    std::optional<MeteredCall> slowest;
    std::vector<MeteredCall> earliest;
    std::map<Caller, std::pair<u64, u64>> callers;  ///< Calls and ticks.
    CallTree tree;

    template <typename Archive>
    void archive(Archive& members) {
        members(calls, recursive_calls, inlined_calls, partial_calls, inlined, call_ticks,
                first_ticks, later_ticks, slowest, earliest, callers, tree);
    }
};

/// With as many of the earliest calls as the selection's limit.
CallSums sum_calls(const Selection& selection, const FunctionChoice& function);

/// For each function of the source, unless the run has too many different chains of calls.
void digest_functions(Selection& selection, DigestWriter& digests);

}  // namespace cycleprof
