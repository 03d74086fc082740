#pragma once

#include "record/producer.h"

namespace cycleprof {

extern const Producer gem5_producer;

}  // namespace cycleprof
