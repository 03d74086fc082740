#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "program/elf_file.h"
#include "program/unit.h"
#include "program/unit_search.h"

namespace cycleprof {

/// One level of a PC's inline chain.
struct InlineFrame {
    SourceLine source;
    const Scope* function = nullptr;  ///< Null where the line table alone covers the PC.
};

/// An ELF file with its debug information. A compilation unit is read when first needed, so even
/// the const members are for one thread at a time.
class Program {
public:
    /// `sysroot` is as for `ElfFile`.
    explicit Program(const Path& path, const Path& sysroot = {});

    [[nodiscard]] const ElfFile& elf() const { return elf_; }
    [[nodiscard]] bool has_debug_info() const { return !units_.empty(); }

    /// The function that holds `pc`, whatever is inlined there.
    [[nodiscard]] const Scope* function_scope(Address pc) const;
    /// The PC's own line, then the call that it is inlined into, and so on outwards.
    [[nodiscard]] std::vector<InlineFrame> frames_at(Address pc) const;
    /// Where the rows of the line table within one function's code start, ascending.
    [[nodiscard]] std::vector<Address> line_starts(AddressRange code) const;
    /// With its namespaces, classes, module or function: "demo::sort<int>", "grid::old".
    [[nodiscard]] std::string qualified_name(const Dwarf_Die& die) const;
    /// The function that the source has this one in: itself, unless it is an OpenMP body.
    [[nodiscard]] Dwarf_Die as_written(Dwarf_Die function) const;
    /// The variables that start within `range`.
    [[nodiscard]] std::vector<StaticVariable> statics_in(AddressRange range,
                                                         Storage storage = Storage::fixed) const;
    /// The definition of a symbol that has no location in the debug information. GCC gives none to
    /// the thread-local variables of RISC-V and AArch64. Nothing unless just one fits.
    [[nodiscard]] std::optional<Dwarf_Die> unplaced_variable(const NamedRange& symbol) const;

    /// The distinct source files that answer to `name`. Those of the unit that holds `near`, if
    /// it has any, stand for all.
    [[nodiscard]] std::vector<SourcePath> find_files(std::string_view name,
                                                     std::optional<Address> near) const;
    /// Gives it its full path if units that were compiled in two folders have its relative one.
    [[nodiscard]] SourcePath distinct(SourcePath file) const;
    /// In ascending order, each once.
    [[nodiscard]] std::vector<TabledLine> lines_of(const std::string& full_path) const;

private:
    [[nodiscard]] std::optional<Dwarf_Die> owner_of(Dwarf_Die die) const;
    struct LazyUnit {
        Dwarf_Die skeleton;
        Dwarf_Die root;
        mutable std::unique_ptr<Unit> unit;

        [[nodiscard]] const Unit& get() const;
    };

    [[nodiscard]] const LazyUnit* unit_at(Address pc) const;
    [[nodiscard]] std::vector<u32> units_with(std::string_view path) const;

    ElfFile elf_;
    std::vector<LazyUnit> units_;
    std::vector<Dwarf_Die> skeletons_;
    mutable PerStorage<std::optional<std::vector<Mention>>> mentions_;
    mutable std::optional<std::multimap<std::string, Dwarf_Die>> unplaced_;  ///< By symbol.
    std::vector<std::pair<AddressRange, size_t>> unit_ranges_;
    IntegerMap<size_t> unit_by_root_;
    std::set<std::string> shared_paths_;
};

/// Whether GCC made a function of this name from an OpenMP construct.
bool is_parallel_body(std::string_view name);

}  // namespace cycleprof
