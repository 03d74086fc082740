#pragma once

#include <vector>

#include "program/module_map.h"

namespace cycleprof {

/// The most memory-like place that a local variable ever has.
enum class Home : u8 { optimised_out, registers, memory };

struct LocalVariable {
    std::string function;
    Home home;
};

/// The locals called `name` in the function that holds `pc`, and in the calls inlined into it.
std::vector<LocalVariable> find_locals(const Program& program, Address pc, std::string_view name);

/// Whether a system header declares the variable.
bool is_declared_by_system(Dwarf_Die variable);

}  // namespace cycleprof
