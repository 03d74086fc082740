#pragma once

#include <string_view>

#include "trace/static_op.h"

namespace cycleprof {

/// A raw op, with as much as a RISC-V or Arm disassembly tells by its mnemonic: the access, the
/// flow and the FLOPs. It serves where there is no ELF, and to check the one that there is.
StaticOp op_from_disassembly(std::string_view text);

/// If not, what `op_from_disassembly` says of it is only a guess by the look of its mnemonic.
bool is_riscv_disassembly(std::string_view text);

}  // namespace cycleprof
