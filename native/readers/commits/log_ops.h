// Splits a logged instruction into ops: one for each register that it loads or stores, and one for
// the rest. Its encoding tells which registers those are, so the ELF is not needed.
#pragma once

#include <vector>

#include "readers/commits/retired.h"

namespace cycleprof::commits {

struct LoggedInstruction {
    std::vector<StaticOp> ops;
    /// If not, the ops stand for just the transfers and results that the log gave this time.
    bool is_decoded = false;
    Formula address;
    std::optional<Address> target;
};

LoggedInstruction split_instruction(const Retired& retired);

}  // namespace cycleprof::commits
