#pragma once

#include "query/calls/call_tree.h"

namespace cycleprof {

/// The costs of every chain of calls, from the outermost function in.
struct Stacks {
    Coverage coverage;
    /// Depth first, the costliest callee first. The first row is the root, and has no name.
    /// Code with no symbol is named by the address at which it was entered.
    std::vector<TreeRow> rows;
    u64 unattributed_cycles = 0;
};

/// Past `unfolded_depth`, a recursive call goes back to its function's row. Rows with less than
/// `least_share` of the cycles are left out, though their callers' inclusive costs have them.
Stacks sum_stacks(Selection& selection, u32 unfolded_depth, double least_share);

/// A function's name; for code with no symbol, the address of `first_op`, if that is known.
std::string name_of_call(const Index& index, u32 routine, OpId first_op);

}  // namespace cycleprof
