#pragma once

#include "isa/isa.h"

namespace cycleprof {

extern const Isa riscv64;
extern const Isa riscv32;

std::optional<MnemonicTraits> find_riscv_mnemonic(std::string_view mnemonic);

}  // namespace cycleprof
