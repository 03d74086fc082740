#pragma once

#include "base/types.h"

namespace cycleprof {

struct Request {
    enum class Kind : u8 {
        read,
        write,
        prefetch,  ///< By the prefetcher of a cache above.
    };

    u64 address = 0;  ///< With its address space in the top bits.
    u64 pc = 0;       ///< 0 for a fetch of code.
    Kind kind = Kind::read;
};

struct Answer {
    i64 cycle = 0;
    u32 misses = 0;  ///< How many levels, from this one down, had to ask the next for the line.
};

/// A cache or main memory. Requests come in program order, so `now` may go back a little.
class Level {
public:
    virtual ~Level() = default;

    virtual Answer access(const Request& request, i64 now) = 0;
    /// Takes a changed line that the level above has thrown out.
    virtual void write_back(u64 address, i64 now) = 0;
};

}  // namespace cycleprof
