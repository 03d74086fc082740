#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/hash.h"
#include "program/die.h"
#include "program/source_path.h"
#include "program/storage.h"

namespace cycleprof {

struct SourceLine {
    SourcePath file;
    u32 line = 0;
    u32 column = 0;
};

/// A line that the line table names.
struct TabledLine {
    u32 line = 0;
    bool has_code = false;  ///< If not, the optimiser has left only a marker of it.
    u32 function_line = 0;  ///< Where the function that it is in starts; 0 if unknown.
};

/// A function, an inlined call or a lexical block that has code.
struct Scope {
    Dwarf_Die die;
    const Scope* parent = nullptr;
    std::vector<AddressRange> ranges;
    std::vector<const Scope*> children;
    std::vector<Dwarf_Die> variables;

    [[nodiscard]] bool contains(Address pc) const;
    [[nodiscard]] bool is_inlined() const { return tag_of(die) == DW_TAG_inlined_subroutine; }
    /// The nearest function or inlined call, from this scope outwards.
    [[nodiscard]] const Scope& function() const;
};

struct StaticVariable {
    Dwarf_Die die;
    Address address;
};

/// One compilation unit, read in a single walk.
class Unit {
public:
    /// With split debug information the line table is `skeleton`'s; otherwise the two are one.
    Unit(Dwarf_Die skeleton, Dwarf_Die root);

    [[nodiscard]] const Scope* innermost_scope(Address pc) const;
    /// The last row of the line table at or before `pc`.
    [[nodiscard]] std::optional<SourceLine> line_at(Address pc) const;
    /// Where the rows of the line table within `code` start, ascending.
    [[nodiscard]] std::vector<Address> line_starts(AddressRange code) const;
    [[nodiscard]] std::optional<SourceLine> call_site(const Scope& inlined) const;
    [[nodiscard]] std::span<const StaticVariable> statics_in(AddressRange range,
                                                             Storage storage) const;

    /// The namespace, class, module or function that declares `die`.
    [[nodiscard]] std::optional<Dwarf_Die> owner_of(const Dwarf_Die& die) const;

    /// Adds the lines of this file, in any order and with repeats. Code inlined into a line is its.
    void collect_lines(const std::string& full_path, std::vector<TabledLine>& lines) const;

private:
    void walk(Dwarf_Die parent, const std::optional<Dwarf_Die>& owner, Scope* scope, int depth);
    Scope* open_scope(Dwarf_Die die, Scope* parent);

    Dwarf_Die skeleton_;
    std::deque<Scope> scopes_;
    std::vector<std::pair<AddressRange, const Scope*>> functions_;
    PerStorage<std::vector<StaticVariable>> statics_;
    IntegerMap<Dwarf_Die> owners_;
};

/// Where a function is defined.
std::optional<SourceLine> definition_of(Dwarf_Die function);

/// The files that a unit's line table names.
std::vector<SourcePath> files_of(Dwarf_Die skeleton);

}  // namespace cycleprof
