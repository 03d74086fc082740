#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/types.h"

namespace cycleprof {

inline constexpr size_t max_threads = 1024;

struct ThreadInfo {
    u32 id = 0;             ///< The trace's own number for it.
    u32 address_space = 0;  ///< Threads with the same number share their memory.
};

/// What a reader learns of the trace as a whole.
struct TraceInfo {
    std::string format;
    std::string producer;
    Cycle first_cycle;
    Cycle last_cycle;
    std::vector<ThreadInfo> threads;  ///< `StaticOp::thread` is a position in this list.

    u64 warm_up_instructions = 0;
    u64 flushed_ops = 0;
    u64 unfinished_ops = 0;
    bool has_values = false;     ///< Of registers.
    bool has_addresses = false;  ///< Of all its accesses.
    bool reaches_exit = false;   ///< The program's exit is in the trace.
    /// How the text shows that it was cut off; empty if it does not.
    std::string cut;

    struct SkippedLines {
        u64 count = 0;
        u64 first_line = 0;
    };
    /// By what was wrong with them.
    std::map<std::string, SkippedLines> skipped;

    [[nodiscard]] u64 span() const { return static_cast<u64>(last_cycle - first_cycle) + 1; }
};

}  // namespace cycleprof
