#pragma once

#include <optional>

#include "base/types.h"

namespace cycleprof {

/// The 32-bit instruction that a compressed one stands for; nothing for a reserved encoding.
std::optional<u32> expand_riscv(u16 half, unsigned register_bits);

}  // namespace cycleprof
