#pragma once

#include "isa/isa.h"

namespace cycleprof {

extern const Isa x86_64;

}  // namespace cycleprof
