#pragma once

#include <map>

#include "samples/tables.h"

namespace cycleprof::perf {

/// What one process has mapped. perf records no unmapping, so a mapping lasts until another
/// covers it.
class AddressSpace {
public:
    struct Map {
        AddressRange range;
        u64 offset = 0;
        u32 module = no_id;  ///< Of a file.
        Area::Kind kind = Area::Kind::anonymous;
        bool is_code = false;
    };

    void add(const Map& map);
    [[nodiscard]] const Map* at(u64 address) const;
    /// The code that is mapped from this offset of a module.
    [[nodiscard]] const Map* code_from(u32 module, u64 offset) const;
    [[nodiscard]] Area area_at(u64 address) const;

private:
    std::map<u64, Map> maps_;
};

constexpr bool is_kernel_address(u64 address) { return address >> 56 == 0xff; }

}  // namespace cycleprof::perf
