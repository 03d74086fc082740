// What a sample's event counts, and what it says of a memory access.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trace/static_op.h"

namespace cycleprof {

/// "cycles" of "cpu_core/cycles/P" and of "cycles:u".
std::string_view plain_event_name(std::string_view name);

/// What an event's periods count: "ns", "cycles", "instructions", "faults" or "events".
std::string_view unit_of_event(std::string_view name);

/// Whether it is counted by one kind of core, on a processor that has several.
bool is_hybrid_event(std::string_view name);

/// Whether its samples name the instruction after the one that took the time.
bool skids(std::string_view name);

/// The kernel's `perf_mem_data_src`. Its bits are stable, unlike perf's words for them.
struct DataSource {
    explicit DataSource(u64 bits);

    /// "L2", "remote RAM", or "beyond L1" if only a miss is known. Needs a `level`.
    [[nodiscard]] std::string served_by() const;
    /// Whether the first cache did not have the line, be it already on its way.
    [[nodiscard]] std::optional<bool> missed() const;

    enum class Level : u8 {
        unknown,
        l1,
        fill_buffer,
        l2,
        l3,
        l4,
        cache,
        ram,
        pmem,
        cxl,
        io,
        uncached
    };

    Access access = Access::none;
    Level level = Level::unknown;
    bool is_beyond = false;
    bool is_remote = false;
};

}  // namespace cycleprof
