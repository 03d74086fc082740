#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/module_map.h"

namespace cycleprof {

/// What an allocator's arguments mean. Each is a position among them, from 0.
struct Allocator {
    std::optional<u8> size;
    std::optional<u8> count;  ///< Multiplies the size.
    std::optional<u8> freed;  ///< The block that it releases.
    std::optional<u8>
        stores_into;  ///< Where it puts the block's address, in place of returning it.
    /// Its blocks may lie within other objects, and then stand in for them.
    bool carves = false;
    std::optional<u64> fixed_size;  ///< Of every block, in place of `size`.
    /// It maps memory. The C library's own calls of it are for stacks, files and its heap.
    bool is_mapping = false;
    AddressRange code;
};

/// Those of one file but for mappings, in no order. A name that it lacks is passed over.
std::vector<Allocator> allocators_in(LoadedFile file, const std::vector<std::string>& named);

/// The C and C++ libraries' allocators that a process's modules have, and those in `named`, in the
/// order of their addresses. A name is "FUNCTION", "FUNCTION:size=N[:count=N]", "FUNCTION:bytes=N"
/// or "FUNCTION:free=N", with arguments counted from 1.
std::vector<Allocator> find_allocators(const ModuleMap& map, std::span<const u32> modules,
                                       const std::vector<std::string>& named);

}  // namespace cycleprof
