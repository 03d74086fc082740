#include "program/locals.h"

#include <algorithm>

#include "program/dwarf_types.h"

namespace cycleprof {
namespace {

Home home_of(Dwarf_Die variable) {
    Dwarf_Attribute location;
    if (dwarf_attr(&variable, DW_AT_location, &location) == nullptr) return Home::optimised_out;
    Home home = Home::optimised_out;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    for (std::ptrdiff_t at = 0;
         (at = dwarf_getlocations(&location, at, &base, &start, &end, &steps, &count)) > 0;) {
        if (count == 0) continue;
        const u8 last = steps[count - 1].atom;
        const bool is_address = last == DW_OP_fbreg || last == DW_OP_deref || last == DW_OP_bregx ||
                                (last >= DW_OP_breg0 && last <= DW_OP_breg31);
        home = std::max(home, is_address ? Home::memory : Home::registers);
    }
    return home;
}

void find_locals_in(const Program& program, const Scope& scope, std::string_view name,
                    std::vector<LocalVariable>& found) {
    for (const Dwarf_Die& variable : scope.variables)
        if (name_of(variable) == name)
            found.push_back({program.qualified_name(scope.function().die), home_of(variable)});
    for (const Scope* child : scope.children) find_locals_in(program, *child, name, found);
}

}  // namespace

std::vector<LocalVariable> find_locals(const Program& program, Address pc, std::string_view name) {
    std::vector<LocalVariable> found;
    if (const Scope* function = program.function_scope(pc))
        find_locals_in(program, *function, name, found);
    return found;
}

bool is_declared_by_system(Dwarf_Die variable) {
    const std::string file = declaring_file(variable);
    return !file.empty() && make_source_path(file.c_str(), nullptr).is_system_header();
}

}  // namespace cycleprof
