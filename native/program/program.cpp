#include "program/program.h"

#include <algorithm>

#include "program/dwarf_types.h"

namespace cycleprof {

constexpr int most_owners = 32;

const Unit& Program::LazyUnit::get() const {
    if (!unit) unit = std::make_unique<Unit>(skeleton, root);
    return *unit;
}

Program::Program(const Path& path, const Path& sysroot) : elf_(path, sysroot) {
    Dwarf_CU* handle = nullptr;
    u8 kind = 0;
    Dwarf_Die top;
    Dwarf_Die split;
    while (elf_.dwarf() != nullptr &&
           dwarf_get_units(elf_.dwarf(), handle, &handle, nullptr, &kind, &top, &split) == 0) {
        if (kind != DW_UT_compile && kind != DW_UT_skeleton && kind != DW_UT_partial) continue;
        const Dwarf_Die root = kind == DW_UT_skeleton && split.addr != nullptr ? split : top;
        for (const AddressRange range : ranges_of(top))
            unit_ranges_.emplace_back(range, units_.size());
        unit_by_root_.emplace(key_of(root), units_.size());
        units_.push_back({top, root, nullptr});
        skeletons_.push_back(top);
    }
    std::map<std::string, std::string> full_paths;
    for (const LazyUnit& unit : units_) {
        const std::string name = name_of(unit.root);
        if (name.starts_with('/')) continue;
        const SourcePath file = make_source_path(name.c_str(), directory_of(unit.skeleton));
        const auto known = full_paths.emplace(Path(name).lexically_normal(), file.full_path).first;
        if (known->second != file.full_path) shared_paths_.insert(known->first);
    }
    std::ranges::stable_sort(unit_ranges_, {}, [](const auto& entry) { return entry.first.start; });
}

SourcePath Program::distinct(SourcePath file) const {
    if (!shared_paths_.empty() && shared_paths_.contains(Path(file.path).lexically_normal()))
        file.path = file.full_path;
    return file;
}

const Program::LazyUnit* Program::unit_at(Address pc) const {
    const auto after = std::ranges::upper_bound(
        unit_ranges_, pc, {}, [](const auto& entry) { return entry.first.start; });
    if (after == unit_ranges_.begin() || !std::prev(after)->first.contains(pc)) return nullptr;
    return &units_[std::prev(after)->second];
}

const Scope* Program::function_scope(Address pc) const {
    const LazyUnit* unit = unit_at(pc);
    const Scope* scope = unit == nullptr ? nullptr : unit->get().innermost_scope(pc);
    while (scope != nullptr && scope->parent != nullptr) scope = scope->parent;
    return scope;
}

std::vector<InlineFrame> Program::frames_at(Address pc) const {
    const LazyUnit* lazy = unit_at(pc);
    if (lazy == nullptr) return {};
    const Unit& unit = lazy->get();
    std::vector<InlineFrame> frames;
    std::optional<SourceLine> source = unit.line_at(pc);
    const Scope* scope = unit.innermost_scope(pc);
    while (source) {
        const Scope* function = scope == nullptr ? nullptr : &scope->function();
        source->file = distinct(std::move(source->file));
        frames.push_back({*source, function});
        if (function == nullptr || !function->is_inlined()) break;
        source = unit.call_site(*function);
        scope = function->parent;
    }
    return frames;
}

std::vector<Address> Program::line_starts(AddressRange code) const {
    const LazyUnit* unit = unit_at(code.start);
    return unit == nullptr ? std::vector<Address>{} : unit->get().line_starts(code);
}

bool is_parallel_body(std::string_view name) {
    return name.find("._omp_fn.") != std::string_view::npos;
}

std::optional<Dwarf_Die> Program::owner_of(Dwarf_Die die) const {
    die = declaration_of(die);
    Dwarf_Die root;
    if (dwarf_diecu(&die, &root, nullptr, nullptr) == nullptr) return std::nullopt;
    const auto unit = unit_by_root_.find(key_of(root));
    return unit == unit_by_root_.end() ? std::nullopt : units_[unit->second].get().owner_of(die);
}

Dwarf_Die Program::as_written(Dwarf_Die function) const {
    for (int step = 0; step < most_owners && is_parallel_body(name_of(function)); ++step) {
        const std::optional<Dwarf_Die> owner = owner_of(function);
        if (!owner || tag_of(*owner) != DW_TAG_subprogram) break;
        function = *owner;
    }
    return function;
}

std::string Program::qualified_name(const Dwarf_Die& die) const {
    std::optional<Dwarf_Die> at = as_written(die);
    std::string name = name_of(*at);
    for (int step = 0; step < most_owners && (at = owner_of(*at)); ++step)
        if (const std::string prefix = name_of(*at); !prefix.empty()) name.insert(0, prefix + "::");
    return name;
}

std::vector<StaticVariable> Program::statics_in(AddressRange range, Storage storage) const {
    if (units_.empty()) return {};
    std::optional<std::vector<Mention>>& mentions = mentions_[storage];
    if (!mentions) mentions = mentioned_addresses(elf_.dwarf(), skeletons_, storage);
    const auto from = [&](Address address) {
        return std::ranges::lower_bound(*mentions, address, {}, &Mention::address);
    };
    const auto search = [&](auto first, auto last) {
        std::set<u32> units;
        for (; first < last; ++first) units.insert(first->unit);
        std::vector<StaticVariable> found;
        for (const u32 unit : units)
            std::ranges::copy(units_[unit].get().statics_in(range, storage),
                              std::back_inserter(found));
        return found;
    };
    const auto first = from(range.start);
    std::vector<StaticVariable> found = search(first, from(range.end()));
    if (!found.empty() || first == mentions->begin()) return found;
    // Of variables that Clang has merged, only the first one's address is mentioned.
    return search(from(std::prev(first)->address), first);
}

std::optional<Dwarf_Die> Program::unplaced_variable(const NamedRange& symbol) const {
    if (!unplaced_) {
        unplaced_.emplace();
        std::vector<Dwarf_Die> owners;
        owners.reserve(units_.size());
        for (const LazyUnit& unit : units_) owners.push_back(unit.root);
        for (size_t next = 0; next < owners.size(); ++next) {
            for (Dwarf_Die die : children_of(Dwarf_Die(owners[next]))) {
                const auto has = [&](unsigned name) { return dwarf_hasattr(&die, name) != 0; };
                if (tag_of(die) == DW_TAG_namespace) owners.push_back(die);
                if (tag_of(die) != DW_TAG_variable || has(DW_AT_location) ||
                    has(DW_AT_const_value) || has(DW_AT_declaration))
                    continue;
                const std::string linked = linkage_name_of(die);
                unplaced_->emplace(linked.empty() ? name_of(die) : linked, die);
            }
        }
    }
    // A C++ static has a mangled symbol, but only its plain name here.
    std::string name = symbol.name.substr(0, symbol.name.find('@'));
    if (!unplaced_->contains(name)) {
        name = demangle(name);
        name.erase(0, name.rfind(':') + 1);
    }
    std::optional<Dwarf_Die> found;
    for (auto [it, end] = unplaced_->equal_range(name); it != end; ++it) {
        const std::optional<Dwarf_Die> type = type_of(it->second);
        if (!type || size_of(*type) != symbol.range.size) continue;
        if (found) return std::nullopt;
        found = it->second;
    }
    return found;
}

std::vector<u32> Program::units_with(std::string_view path) const {
    if (units_.empty()) return {};
    return units_naming(elf_.dwarf(), skeletons_, path.substr(path.rfind('/') + 1));
}

std::vector<SourcePath> Program::find_files(std::string_view name,
                                            std::optional<Address> near) const {
    std::vector<SourcePath> found;
    const auto search = [&](const LazyUnit& unit) {
        for (SourcePath& file : files_of(unit.skeleton)) {
            if (file.answers_to(name) &&
                std::ranges::find(found, file.full_path, &SourcePath::full_path) == found.end())
                found.push_back(distinct(std::move(file)));
        }
    };
    if (const LazyUnit* unit = near ? unit_at(*near) : nullptr) search(*unit);
    if (found.empty())
        for (const u32 unit : units_with(name)) search(units_[unit]);
    // "util.c" also answers for "lib/util.c", but less well than for itself.
    const std::string exact = Path(name).lexically_normal().string();
    if (const auto best = std::ranges::find(found, exact, &SourcePath::full_path);
        best != found.end())
        return {*best};
    return found;
}

std::vector<TabledLine> Program::lines_of(const std::string& full_path) const {
    std::vector<TabledLine> lines;
    for (const u32 number : units_with(full_path)) {
        const LazyUnit& unit = units_[number];
        const std::vector<SourcePath> files = files_of(unit.skeleton);
        if (std::ranges::find(files, full_path, &SourcePath::full_path) != files.end())
            unit.get().collect_lines(full_path, lines);
    }
    std::ranges::sort(lines, {}, [](const TabledLine& it) {
        return std::tuple(it.line, !it.has_code, ~it.function_line);
    });
    lines.erase(std::ranges::unique(lines, {}, &TabledLine::line).begin(), lines.end());
    return lines;
}

}  // namespace cycleprof
