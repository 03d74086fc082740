#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "program/elf_file.h"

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
/// The result runs parallel to `raw`.
std::vector<DecodedOp> decode_ops(std::span<const StaticOp> raw, const ElfFile& elf);

}  // namespace cycleprof
