#pragma once

#include "query/calls/arguments.h"
#include "query/calls/call_sums.h"

namespace cycleprof {

struct CallRow {
    MeteredCall call;
    u32 thread = 0;
    Source caller;
    std::optional<std::vector<Argument>> arguments;
};

/// The calls from one line.
struct CallerRow {
    Source site;
    u64 calls = 0;
    u64 ticks = 0;  ///< A recursive call's are in the call that it is nested in.
    bool is_inlined = false;
    bool is_tail_call = false;
    bool is_recursive = false;
};

struct FunctionReport {
    Coverage coverage;
    std::string name;
    CallSums sums;
    Source source;
    std::vector<std::string> instances;
    Cost self;  ///< Its own instructions, with the code that is inlined into it.
    Cost inclusive;
    std::optional<CallRow> slowest;
    std::vector<CallRow> per_call;  ///< The earliest, up to the limit.
    std::vector<CallerRow> callers;
    std::vector<TreeRow> tree;
};

FunctionReport report_function(Selection& selection, const FunctionChoice& function);

}  // namespace cycleprof
