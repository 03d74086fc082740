#pragma once

#include "record/producer.h"

namespace cycleprof {

extern const Producer onikiri_producer;

}  // namespace cycleprof
