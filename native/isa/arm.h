#pragma once

#include "isa/isa.h"

namespace cycleprof {

extern const Isa arm;

}  // namespace cycleprof
