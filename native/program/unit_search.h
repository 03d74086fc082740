// Searches of the debug information's bytes, which tell the few units worth reading from the rest.
// They may name a unit too many, and are a hundred times quicker than reading them all.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "program/die.h"
#include "program/storage.h"

namespace cycleprof {

struct Mention {
    Address address;
    u32 unit;

    friend auto operator<=>(const Mention&, const Mention&) = default;
};

/// The addresses at which the units may have variables, in ascending order. For a unit with split
/// debug information, `units` has its skeleton.
std::vector<Mention> mentioned_addresses(Dwarf* dwarf, std::span<const Dwarf_Die> units,
                                         Storage storage);

/// The units whose line tables may have a file of this name, which has no folder in it.
std::vector<u32> units_naming(Dwarf* dwarf, std::span<const Dwarf_Die> units,
                              std::string_view file_name);

}  // namespace cycleprof
