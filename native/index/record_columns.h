// The columns of a block's execution and of its timing, which are numbered as one set.
//
// Each field is stored as its difference from a cheap prediction. Predictions start afresh in each
// block, so that a block decodes alone.
#pragma once

#include "base/types.h"

namespace cycleprof {

enum RecordColumn : u8 {
    op_column,
    marks_column,  ///< Those that are not the op's usual ones, and above them the supplier.
    commit_column,
    address_column,
    latency_column,
    known_stages_column,
    first_time_column,                           ///< One for each of the stages' times.
    first_count_column = first_time_column + 7,  ///< One for each of their counts.
    surprises_column = first_count_column + 6,
    result_column,
    source_column,
    /// These two have an entry only where a record is not as expected: its distance from the last
    /// such record, and its value.
    flags_column,
    thread_column,
    wrong_path_column,  ///< Likewise, the count of the ops that were flushed before a record.
    flushed_pc_column,
    flushed_has_address_column,
    flushed_address_column,
};

}  // namespace cycleprof
