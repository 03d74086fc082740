#pragma once

#include <vector>

#include "model/level.h"
#include "model/resources.h"
#include "trace/machine.h"

namespace cycleprof {

/// Main memory: a latency, or DRAM's banks and rows, behind a channel of limited bandwidth.
class MemoryController final : public Level {
public:
    explicit MemoryController(const MainMemory& size);

    Answer access(const Request& request, i64 now) override;
    /// A controller holds writes back and does many at once, so they cost only bandwidth.
    void write_back(u64 /*address*/, i64 now) override { channel_.take(now); }

private:
    struct Bank {
        Channel columns;
        u64 row = 0;
        i64 opens = 0;
        u32 accesses_left = 0;  ///< 0 if it is closed.

        /// For opening or closing a row, which no access can overlap. Returns when that is done.
        i64 occupy(i64 now, u32 cycles);
    };

    MainMemory size_;
    Channel channel_;
    std::vector<Bank> banks_;
};

}  // namespace cycleprof
