#pragma once

#include "index/catalog.h"

namespace cycleprof {

/// An address as a place in an object.
struct Found {
    ObjectId object = no_id;
    u64 offset = 0;

    explicit operator bool() const { return object != no_id; }
};

}  // namespace cycleprof
