#pragma once

#include <optional>

#include "program/die.h"
#include "program/layout.h"

namespace cycleprof {

Layout layout_of(Dwarf_Die type);

/// Without its typedefs and qualifiers. libdw's own function would stop at the stub of a type unit.
Dwarf_Die peeled(Dwarf_Die type);
bool is_pointer(Dwarf_Die type);
/// An allocatable or pointer array of Fortran's is a descriptor that leads to the elements.
bool is_descriptor(Dwarf_Die type);

struct Member {
    Dwarf_Die die;
    Dwarf_Die type;
    u64 bit_position;
    u32 bit_size;
};

/// Leaves out static members, and virtual bases, whose place is known only at run time.
std::vector<Member> members_of(Dwarf_Die aggregate);

/// 0 if it is unknown or changes at run time.
u64 size_of(Dwarf_Die type);

/// A pointer that is, or is within, a variable.
struct PointerPart {
    std::string path;  ///< From the variable, such as ".rows[]"; empty if it is all of it.
    std::optional<Dwarf_Die> target;  ///< Nothing for `void`.
};

/// The pointer at `offset` in `type`, if one is there. Members with names reserved to the
/// implementation, such as `_M_start`, are left out of the path.
std::optional<PointerPart> pointer_at(Dwarf_Die type, u64 offset);

}  // namespace cycleprof
