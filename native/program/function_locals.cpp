#include "program/function_locals.h"

#include <algorithm>

#include "program/dwarf_types.h"

namespace cycleprof {
namespace {

using Steps = std::span<const Dwarf_Op>;
struct Spot {
    LocalLocation::Kind kind;
    Register base;
    i64 offset;
};

Steps steps_at(Dwarf_Die die, unsigned attribute, Address pc) {
    Dwarf_Attribute found;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_attr(&die, attribute, &found) == nullptr ||
        dwarf_getlocation_addr(&found, pc.value, &steps, &count, 1) != 1)
        return {};
    return {steps, count};
}

std::optional<Spot> simple_spot(Steps steps, const std::optional<Spot>& frame_base) {
    if (steps.size() != 1) return std::nullopt;
    const u8 atom = steps[0].atom;
    const auto number = static_cast<i64>(steps[0].number);
    if (atom == DW_OP_call_frame_cfa) return Spot{LocalLocation::Kind::from_cfa, no_register, 0};
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
        return Spot{LocalLocation::Kind::in_register, static_cast<Register>(atom - DW_OP_reg0), 0};
    if (atom == DW_OP_regx && number < no_register)
        return Spot{LocalLocation::Kind::in_register, static_cast<Register>(number), 0};
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return Spot{LocalLocation::Kind::from_register, static_cast<Register>(atom - DW_OP_breg0),
                    number};
    if (atom != DW_OP_fbreg || !frame_base) return std::nullopt;
    return Spot{frame_base->kind == LocalLocation::Kind::from_cfa
                    ? LocalLocation::Kind::from_cfa
                    : LocalLocation::Kind::from_register,
                frame_base->base, frame_base->offset + number};
}

constexpr AddressRange everywhere{{0}, ~u64{0}};

/// From the first address for which `attribute` gives a place to the last.
AddressRange extent_of(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute location;
    if (dwarf_attr(&die, attribute, &location) == nullptr) return {};
    Dwarf_Addr base = 0, start = 0, end = 0, first = ~Dwarf_Addr{0}, last = 0;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    for (std::ptrdiff_t at = 0;
         (at = dwarf_getlocations(&location, at, &base, &start, &end, &steps, &count)) > 0;) {
        first = std::min(first, start);
        last = std::max(last, end);
    }
    return first < last ? AddressRange{{first}, last - first} : AddressRange{};
}

auto base_key(const LocalLocation& it) { return std::pair(it.kind, it.base); }

}  // namespace

FunctionLocals::FunctionLocals(const Scope& function) : function_(function) {
    collect(function);
    std::ranges::stable_sort(
        fixed_, {}, [](const LocalLocation& it) { return std::pair(base_key(it), it.offset); });
    for (size_t at = 0; at < fixed_.size(); ++at) {
        const bool starts = at == 0 || base_key(fixed_[at]) != base_key(fixed_[at - 1]);
        const i64 end =
            fixed_[at].offset + static_cast<i64>(std::min<u64>(fixed_[at].size, u64{1} << 48));
        reaches_.push_back(starts ? end : std::max(end, reaches_.back()));
        if (starts) group_ends_.emplace_back();
        group_ends_.back() = at + 1;
    }
}

void FunctionLocals::collect(const Scope& scope) {
    for (const Dwarf_Die& variable : scope.variables) add({variable, &scope});
    for (const Scope* child : scope.children) collect(*child);
}

void FunctionLocals::add(const Declared& declared) {
    const bool is_named = !name_of(declared.variable).empty();
    if (const auto line = number_of(declared.variable, DW_AT_decl_line);
        line && is_named && tag_of(declared.variable) == DW_TAG_variable)
        by_line_.emplace(std::pair(&declared.scope->function(), *line), declared);
    const AddressRange code = extent_of(declared.variable, DW_AT_location);
    if (code.size == 0) return;
    std::vector<LocalLocation> pieces;
    if (code.size == everywhere.size &&
        extent_of(function_.die, DW_AT_frame_base).size == everywhere.size)
        locate(declared, function_.ranges.front().start, pieces);
    if (pieces.empty() ||
        std::ranges::count(pieces, LocalLocation::Kind::in_register, &LocalLocation::kind) != 0) {
        moving_.push_back({declared, code});
    } else if (is_named) {
        fixed_.insert(fixed_.end(), pieces.begin(), pieces.end());
    }
}

void FunctionLocals::locate(const Declared& declared, Address pc,
                            std::vector<LocalLocation>& found) const {
    const auto& [variable, scope] = declared;
    Steps steps = steps_at(variable, DW_AT_location, pc);
    const std::optional<Dwarf_Die> type = steps.empty() ? std::nullopt : type_of(variable);
    if (!type) return;
    const std::optional<Spot> frame_base =
        simple_spot(steps_at(function_.die, DW_AT_frame_base, pc), {});
    const auto line_of = [](Dwarf_Die die) {
        return static_cast<u32>(number_of(die, DW_AT_decl_line).value_or(0));
    };
    for (u64 piece_offset = 0; !steps.empty();) {
        const auto end = std::ranges::find(steps, u8{DW_OP_piece}, &Dwarf_Op::atom);
        const u64 size = end == steps.end() ? size_of(*type) : end->number;
        if (const std::optional<Spot> spot = simple_spot({steps.begin(), end}, frame_base)) {
            found.push_back({variable, scope, piece_offset, size, spot->kind, spot->base,
                             spot->offset, line_of(scope->function().die),
                             tag_of(variable) == DW_TAG_variable ? line_of(variable) : 0});
        }
        piece_offset += size;
        steps = {end == steps.end() ? end : end + 1, steps.end()};
    }
}

std::vector<LocalLocation> FunctionLocals::moving_at(Address pc) const {
    std::vector<LocalLocation> found;
    for (const Moving& it : moving_)
        if (it.code.contains(pc)) locate(it.declared, pc, found);
    std::ranges::stable_partition(found,
                                  [&](const LocalLocation& it) { return it.scope->contains(pc); });
    return found;
}

std::vector<Declared> FunctionLocals::declared_on_line(const Scope& function, u32 line) const {
    std::vector<Declared> found;
    for (auto [at, end] = by_line_.equal_range({&function, line}); at != end; ++at)
        found.push_back(at->second);
    return found;
}

}  // namespace cycleprof
