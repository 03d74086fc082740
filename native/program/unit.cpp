#include "program/unit.h"

#include <algorithm>
#include <bit>

namespace cycleprof {
namespace {

constexpr int deepest_nesting = 256;

/// Empty unless it is one expression, of one or two steps.
std::span<Dwarf_Op> short_location(Dwarf_Die variable, Dwarf_Attribute& location) {
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_attr(&variable, DW_AT_location, &location) == nullptr ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count > 2)
        return {};
    return {steps, count};
}

bool is_thread_local(std::span<const Dwarf_Op> steps) {
    return steps.size() == 2 &&
           (steps[0].atom == DW_OP_const4u || steps[0].atom == DW_OP_const8u) &&
           (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address);
}

std::optional<Address> fixed_address(Dwarf_Attribute& location, std::span<Dwarf_Op> all) {
    if (all.empty()) return std::nullopt;
    Dwarf_Op* steps = all.data();
    const size_t count = all.size();
    // Clang merges neighbours, and gives each its offset from the first.
    if (count == 2 && steps[1].atom != DW_OP_plus_uconst) return std::nullopt;
    const u64 offset = count == 2 ? steps[1].number : 0;
    if (steps->atom == DW_OP_addr) return Address{steps->number + offset};
    Dwarf_Attribute indexed;
    Dwarf_Addr base = 0;
    if ((steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index) &&
        dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
        dwarf_formaddr(&indexed, &base) == 0)
        return Address{base + offset};
    return std::nullopt;
}

std::optional<SourceLine> line_of(Dwarf_Line* row, Dwarf_Die unit) {
    const char* file = row == nullptr ? nullptr : dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    int column = 0;
    if (file == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return std::nullopt;
    dwarf_linecol(row, &column);
    return SourceLine{make_source_path(file, directory_of(unit)), static_cast<u32>(line),
                      static_cast<u32>(column)};
}

bool can_own(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

}  // namespace

bool Scope::contains(Address pc) const {
    return std::ranges::any_of(ranges, [&](AddressRange range) { return range.contains(pc); });
}

const Scope& Scope::function() const {
    const Scope* scope = this;
    while (scope->parent != nullptr && !scope->is_inlined()) scope = scope->parent;
    return *scope;
}

Unit::Unit(Dwarf_Die skeleton, Dwarf_Die root) : skeleton_(skeleton) {
    walk(root, std::nullopt, nullptr, 0);
    std::ranges::stable_sort(functions_, {}, [](const auto& entry) { return entry.first.start; });
    for (const Storage storage : {Storage::fixed, Storage::per_thread})
        std::ranges::stable_sort(statics_[storage], {}, &StaticVariable::address);
}

std::span<const StaticVariable> Unit::statics_in(AddressRange range, Storage storage) const {
    return {std::ranges::lower_bound(statics_[storage], range.start, {}, &StaticVariable::address),
            std::ranges::lower_bound(statics_[storage], std::max(range.start, range.end()), {},
                                     &StaticVariable::address)};
}

void Unit::walk(Dwarf_Die parent, const std::optional<Dwarf_Die>& owner, Scope* scope, int depth) {
    if (depth > deepest_nesting) return;
    for (const Dwarf_Die& die : children_of(parent)) {
        const int tag = tag_of(die);
        const bool is_variable =
            tag == DW_TAG_variable || (tag == DW_TAG_formal_parameter && scope != nullptr);
        if (owner && (can_own(tag) || tag == DW_TAG_variable || tag == DW_TAG_member))
            owners_.emplace(key_of(die), *owner);
        if (is_variable) {
            Dwarf_Attribute location;
            const std::span<Dwarf_Op> steps = short_location(die, location);
            if (const auto address = fixed_address(location, steps)) {
                statics_[Storage::fixed].push_back({die, *address});
            } else if (is_thread_local(steps)) {
                statics_[Storage::per_thread].push_back({die, {steps[0].number}});
            } else if (scope != nullptr) {
                scope->variables.push_back(die);
            }
        } else if (can_own(tag)) {
            walk(die, die, tag == DW_TAG_subprogram ? open_scope(die, nullptr) : nullptr,
                 depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
                   tag == DW_TAG_common_block) {
            Scope* inner = scope == nullptr ? nullptr : open_scope(die, scope);
            const bool is_transparent = inner == nullptr && tag == DW_TAG_lexical_block;
            walk(die, owner, is_transparent ? scope : inner, depth + 1);
        }
    }
}

Scope* Unit::open_scope(Dwarf_Die die, Scope* parent) {
    std::vector<AddressRange> ranges = ranges_of(die);
    if (ranges.empty()) return nullptr;
    Scope& scope = scopes_.emplace_back(Scope{die, parent, std::move(ranges), {}, {}});
    if (parent != nullptr) {
        parent->children.push_back(&scope);
    } else {
        for (const AddressRange range : scope.ranges) functions_.emplace_back(range, &scope);
    }
    return &scope;
}

const Scope* Unit::innermost_scope(Address pc) const {
    const auto after = std::ranges::upper_bound(
        functions_, pc, {}, [](const auto& entry) { return entry.first.start; });
    if (after == functions_.begin() || !std::prev(after)->first.contains(pc)) return nullptr;
    for (const Scope* scope = std::prev(after)->second;;) {
        const auto inner = std::ranges::find_if(
            scope->children, [&](const Scope* child) { return child->contains(pc); });
        if (inner == scope->children.end()) return scope;
        scope = *inner;
    }
}

std::optional<SourceLine> Unit::line_at(Address pc) const {
    Dwarf_Die unit = skeleton_;
    return line_of(dwarf_getsrc_die(&unit, pc.value), unit);
}

std::vector<Address> Unit::line_starts(AddressRange code) const {
    Dwarf_Die unit = skeleton_;
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&unit, &rows, &count) != 0) return {};
    const auto start_of = [&](size_t row) {
        Address address;
        dwarf_lineaddr(dwarf_onesrcline(rows, row), &address.value);
        return address;
    };
    size_t row = 0;
    for (size_t step = std::bit_floor(count); step != 0; step /= 2)
        if (row + step <= count && start_of(row + step - 1) < code.start) row += step;
    std::vector<Address> starts;
    for (; row < count && code.contains(start_of(row)); ++row) starts.push_back(start_of(row));
    return starts;
}

std::optional<SourceLine> Unit::call_site(const Scope& inlined) const {
    Dwarf_Die unit = skeleton_;
    Dwarf_Files* files = nullptr;
    const std::optional<u64> number = number_of(inlined.die, DW_AT_call_file);
    const u64 line = number_of(inlined.die, DW_AT_call_line).value_or(0);
    if (!number || line == 0 || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return std::nullopt;
    const char* file = dwarf_filesrc(files, *number, nullptr, nullptr);
    if (file == nullptr) return std::nullopt;
    return SourceLine{make_source_path(file, directory_of(unit)), static_cast<u32>(line),
                      static_cast<u32>(number_of(inlined.die, DW_AT_call_column).value_or(0))};
}

std::optional<Dwarf_Die> Unit::owner_of(const Dwarf_Die& die) const {
    const auto found = owners_.find(key_of(die));
    return found == owners_.end() ? std::nullopt : std::optional(found->second);
}

void Unit::collect_lines(const std::string& full_path, std::vector<TabledLine>& lines) const {
    const auto collect = [&](const std::optional<SourceLine>& found, const Scope* scope,
                             bool has_code) {
        if (!found || found->file.full_path != full_path) return;
        const auto defined = scope == nullptr ? std::nullopt : definition_of(scope->function().die);
        const bool is_within =
            defined && defined->file.full_path == full_path && defined->line <= found->line;
        lines.push_back({found->line, has_code, is_within ? defined->line : 0});
    };
    Dwarf_Die unit = skeleton_;
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&unit, &rows, &count) != 0) return;
    const std::vector<AddressRange> ranges = ranges_of(skeleton_);
    for (size_t at = 0; at < count; ++at) {
        Address address;
        Dwarf_Line* row = dwarf_onesrcline(rows, at);
        dwarf_lineaddr(row, &address.value);
        if (std::ranges::none_of(ranges, [&](AddressRange it) { return it.contains(address); }))
            continue;
        const bool has_code = dwarf_getsrc_die(&unit, address.value) == row;
        collect(line_of(row, unit), has_code ? innermost_scope(address) : nullptr, has_code);
    }
    for (const Scope& scope : scopes_)
        if (scope.is_inlined()) collect(call_site(scope), scope.parent, true);
}

/// A definition repeats its declaration's file and line only where they differ.
std::optional<SourceLine> definition_of(Dwarf_Die function) {
    const u64 line = number_of(function, DW_AT_decl_line).value_or(0);
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (line == 0 ||
        dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_decl_file, &found), &number) != 0 ||
        dwarf_cu_die(found.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
            nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return std::nullopt;
    const char* file = dwarf_filesrc(files, number, nullptr, nullptr);
    if (file == nullptr) return std::nullopt;
    return SourceLine{make_source_path(file, directory_of(unit)), static_cast<u32>(line)};
}

std::vector<SourcePath> files_of(Dwarf_Die skeleton) {
    std::vector<SourcePath> paths;
    Dwarf_Files* files = nullptr;
    size_t count = 0;
    if (dwarf_getsrcfiles(&skeleton, &files, &count) != 0) return paths;
    for (size_t at = 0; at < count; ++at)
        if (const char* file = dwarf_filesrc(files, at, nullptr, nullptr))
            paths.push_back(make_source_path(file, directory_of(skeleton)));
    return paths;
}

}  // namespace cycleprof
