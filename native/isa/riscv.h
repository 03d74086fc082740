#pragma once

#include "isa/isa.h"

namespace cycleprof {

extern const Isa riscv64;
extern const Isa riscv32;

std::optional<MnemonicTraits> find_riscv_mnemonic(std::string_view mnemonic);
std::optional<Decoded> describe_riscv(std::string_view code, Address pc, unsigned register_bits);

}  // namespace cycleprof
