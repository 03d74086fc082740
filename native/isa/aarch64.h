#pragma once

#include "isa/isa.h"

namespace cycleprof {

extern const Isa aarch64;

}  // namespace cycleprof
