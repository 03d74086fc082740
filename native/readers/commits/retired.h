#pragma once

#include <optional>
#include <vector>

#include "isa/isa.h"

namespace cycleprof::commits {

/// All that a log says of one instruction.
struct Retired {
    struct Value {
        Register name;
        u64 contents;
    };
    struct Transfer {
        Address address;
        u8 size = 0;  ///< 0 if the log does not say.
        std::optional<u64> stored;
        bool writes = false;
    };

    const Isa* isa = nullptr;
    Address pc;
    u32 encoding = 0;  ///< Its bytes, the first one lowest.
    u32 thread = 0;
    std::optional<u64> cycle;
    bool is_thumb = false;
    bool is_annulled = false;
    bool is_mispredicted = false;
    bool missed = false;

    std::vector<Value> results;
    std::vector<Value> sources;
    std::vector<Transfer> transfers;
};

/// What holds for all of one log.
struct Habits {
    std::string producer;
    bool has_values = true;
    bool omits_unchanged_results = false;
    /// It works an address out from its own copy of the registers, which may lag behind.
    bool has_stale_addresses = false;
    bool marks_mispredicts = false;
    bool marks_misses = false;
};

}  // namespace cycleprof::commits
