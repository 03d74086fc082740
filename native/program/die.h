// Small conveniences over libdw's debugging information entries.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <vector>

#include "base/types.h"

namespace cycleprof {

inline int tag_of(Dwarf_Die die) { return dwarf_tag(&die); }

/// Identifies an entry among those of all debug files.
inline u64 key_of(const Dwarf_Die& die) { return reinterpret_cast<std::uintptr_t>(die.addr); }

/// These look through `DW_AT_abstract_origin` and `DW_AT_specification`.
std::string name_of(Dwarf_Die die);
std::string linkage_name_of(Dwarf_Die die);
/// Where it was compiled; null if it does not say.
const char* directory_of(Dwarf_Die unit);
std::optional<u64> number_of(Dwarf_Die die, unsigned attribute);
std::optional<Dwarf_Die> type_of(Dwarf_Die die);

/// The entry that this one is an instance or the definition of, or else itself.
Dwarf_Die declaration_of(Dwarf_Die die);
/// Empty if unknown.
std::string declaring_file(Dwarf_Die die);
std::vector<Dwarf_Die> children_of(Dwarf_Die die);
std::vector<AddressRange> ranges_of(Dwarf_Die die);

}  // namespace cycleprof
