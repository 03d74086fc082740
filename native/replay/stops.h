#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "index/block_filter.h"

namespace cycleprof {

struct Watch {
    enum Kind : u8 { write, read, access };

    Kind kind;
    AddressRange range;

    friend bool operator==(const Watch&, const Watch&) = default;
};

/// What a `prof-break` stops at. All that is set must hold.
struct CostEvent {
    bool needs_miss = false;
    bool needs_mispredict = false;
    u32 least_stall = 0;
    std::optional<RunSet> ops;
    std::optional<RunSet> objects;
    /// In each of `objects` if there are any, and else addresses.
    std::optional<AddressRange> range;
    RecordIndex from;
    RecordIndex until{~u64{0}};

    [[nodiscard]] bool matches(const StaticOp& op, const Block& block, size_t at) const;
};

/// All that GDB has asked the replay to stop at.
struct StopRequests {
    /// With their conditions, any of which is enough. With none it always stops.
    std::map<Address, std::vector<std::string>> breakpoints;
    /// Of those breakpoints, the ones at an entry that calls may skip, by where such calls land.
    std::map<Address, Address> skipped_entries;
    std::vector<Watch> watches;
    /// By the address that GDB watches for each.
    std::map<Address, const CostEvent*> events;
};

struct Stop {
    enum Reason : u8 { step, breakpoint, skipped_entry, watch, event, begin, end, interrupt };

    Reason reason = step;
    RecordIndex position;
    RecordIndex subject;  ///< The access, at a watchpoint; the record that matched, at an event.
    Watch::Kind kind = Watch::access;
    Address address;
    u32 member = no_id;  ///< The thread that stops, if it is not the one that runs next.
};

}  // namespace cycleprof
