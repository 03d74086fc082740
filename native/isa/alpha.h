#pragma once

#include "isa/isa.h"

namespace cycleprof {

extern const Isa alpha;

std::optional<MnemonicTraits> find_alpha_mnemonic(std::string_view mnemonic);

}  // namespace cycleprof
