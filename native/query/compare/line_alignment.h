#pragma once

#include <span>
#include <vector>

#include "base/types.h"

namespace cycleprof {

/// What a line that ran looks like from the debug information and the trace. The sources are no
/// help: an edit has usually overwritten the older one.
struct LinePrint {
    u32 line = 0;
    u32 columns = 0;
    u64 executions = 0;
    u64 mnemonics = 0;  ///< A hash of its instructions', in any order.
};

/// As `align_lines`, for lines that have all moved alike.
std::vector<u32> pair_by_shift(std::span<const LinePrint> before, std::span<const LinePrint> after,
                               i64 shift);

/// Pairs the lines of two versions of one function, both ascending, whose start has moved by
/// `shift`. For each of `before`, gives its position in `after`, or `no_id`.
std::vector<u32> align_lines(std::span<const LinePrint> before, std::span<const LinePrint> after,
                             i64 shift);

}  // namespace cycleprof
