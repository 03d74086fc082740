#pragma once

#include <vector>

#include "program/module_map.h"

namespace cycleprof {

/// Where a local variable, or a piece of one, is while some instruction runs.
struct LocalLocation {
    enum class Kind : u8 { in_register, from_register, from_cfa };

    Dwarf_Die variable;
    const Scope* scope;
    bool in_scope;  ///< An optimiser moves accesses out of their variable's block.
    u64 piece_offset;
    u64 size;
    Kind kind;
    Register base;
    i64 offset;
};

/// The variables of the function that holds `pc`, inlined calls included, as far as their places
/// are that simple. Those in scope come first, from the outermost inwards.
std::vector<LocalLocation> locals_at(LoadedFile file, Address pc);

struct Declared {
    Dwarf_Die variable;
    const Scope* scope;
};

/// The named locals that `line` declares in `scope` and its blocks, inlined calls aside.
std::vector<Declared> declared_on_line(const Scope& scope, u32 line);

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
