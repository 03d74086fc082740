#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/program_check.h"

namespace cycleprof {

/// A raw op, with what the ELF's instruction adds to it.
struct DecodedOp {
    StaticOp op;
    bool is_in_elf = false;
    std::optional<Address> target;
    bool may_fall_through = false;
    std::string mismatch;  ///< How the two contradict each other, if they do.
};

/// Shares each instruction's registers out among the micro-ops that the trace has for it.
/// `placement_of` and the result run parallel to `raw`. An op with no placement stays as it is.
std::vector<DecodedOp> decode_ops(std::span<const StaticOp> raw,
                                  std::span<const Placement> placements,
                                  std::span<const u32> placement_of);

}  // namespace cycleprof
