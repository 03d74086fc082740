#include "program/type_shapes.h"

#include <algorithm>

#include "program/dwarf_types.h"

namespace cycleprof {
namespace {

using Slot = TypeShape::Slot;

constexpr int deepest_member = 16;
constexpr size_t most_slots = 4096;
constexpr size_t longest_type_name = 400;
constexpr u64 endless = u64{1} << 40;

bool is_aggregate(Dwarf_Die type) {
    const int tag = tag_of(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_plain_array(Dwarf_Die type) {
    return tag_of(type) == DW_TAG_array_type && !is_descriptor(type);
}

/// An unnamed struct goes by its typedef.
std::string shape_name(const Program& program, Dwarf_Die named, Dwarf_Die type) {
    std::string name =
        !is_aggregate(type) || name_of(type).empty() ? "" : program.qualified_name(type);
    if (name.empty()) name = layout_of(is_aggregate(type) ? named : type).type;
    if (name.size() > longest_type_name) name = name.substr(0, longest_type_name) + "...";
    return name;
}

/// Members of a union that have the same bytes become one, under what their names share.
void merge_twins(std::vector<Slot>& slots, size_t first, const std::string& path) {
    const auto points_to_struct = [](const Slot& it) {
        return it.target && is_aggregate(peeled(*it.target));
    };
    for (size_t at = first; at < slots.size(); ++at) {
        const auto is_twin = [&](const Slot& it) {
            return it.offset == slots[at].offset && it.size == slots[at].size;
        };
        const auto rest = slots.begin() + static_cast<std::ptrdiff_t>(at) + 1;
        size_t structs = points_to_struct(slots[at]) ? 1 : 0;
        for (auto twin = rest; (twin = std::find_if(twin, slots.end(), is_twin)) != slots.end();
             ++twin) {
            if (!path.empty()) slots[at].path = path;
            const bool is_same = slots[at].target && twin->target &&
                                 key_of(peeled(*slots[at].target)) == key_of(peeled(*twin->target));
            if (points_to_struct(*twin) && !is_same) slots[at].target = twin->target, ++structs;
        }
        if (structs > 1) slots[at].target.reset();
        slots.erase(std::remove_if(rest, slots.end(), is_twin), slots.end());
    }
}

}  // namespace

const Slot* TypeShape::slot_at(u64 offset, u64 bytes) const {
    const Slot* best = nullptr;
    // Only a union's members overlap, and few do.
    constexpr int most_overlaps = 8;
    auto at = std::ranges::upper_bound(slots, offset, {}, &Slot::offset);
    for (int step = 0; step < most_overlaps && at != slots.begin(); ++step) {
        const Slot& it = *--at;
        if (offset - it.offset >= it.size) continue;
        if (it.offset == offset && it.size == bytes) return &it;
        if (best == nullptr) best = &it;
    }
    return best;
}

bool TypeShape::extends(const TypeShape& head) const {
    return is_aggregate && head.is_aggregate && size > head.size && !head.slots.empty() &&
           std::ranges::all_of(head.slots, [&](const Slot& it) {
               const Slot* own = slot_at(it.offset, it.size);
               return own != nullptr && own->offset == it.offset && own->size == it.size;
           });
}

bool TypeShape::is_storage() const {
    return std::ranges::any_of(slots, [&](const Slot& it) {
        return it.element != nullptr && it.size * 2 > size &&
               (it.element->size == 1 || it.element->is_storage());
    });
}

void TypeShapes::flatten(const Program& program, Dwarf_Die type, const Slot& whole, int depth,
                         std::vector<Slot>& slots) {
    type = peeled(type);
    if (depth > deepest_member || slots.size() >= most_slots) return;
    if (!is_aggregate(type)) {
        Slot slot = whole;
        if (is_pointer(type) || is_descriptor(type)) slot.target = type_of(type);
        if (is_descriptor(type)) slot.size = sizeof(u64);
        if (is_plain_array(type)) {
            slot.element = of(program, type);
            slot.path += "[]";
        }
        slots.push_back(std::move(slot));
        return;
    }
    const size_t first = slots.size();
    for (const Member& member : members_of(type)) {
        const std::string name = name_of(member.die);
        const u64 bits = member.bit_position % 8 + member.bit_size;
        flatten(program, member.type,
                {whole.offset + member.bit_position / 8,
                 member.bit_size != 0 ? (bits + 7) / 8 : size_of(member.type),
                 whole.path + (whole.path.empty() || name.empty() ? "" : ".") + name},
                depth + 1, slots);
    }
    if (tag_of(type) == DW_TAG_union_type) merge_twins(slots, first, whole.path);
}

const TypeShape* TypeShapes::of(const Program& program, Dwarf_Die named) {
    if (const auto known = by_entry_.find(key_of(named)); known != by_entry_.end())
        return known->second;
    const u64 key = key_of(named);
    for (int depth = 0; depth < deepest_member && is_plain_array(peeled(named)); ++depth)
        named = type_of(peeled(named)).value_or(named);
    const Dwarf_Die type = peeled(named);
    const u64 size = is_descriptor(type) ? sizeof(u64) : size_of(type);
    if (size == 0 && !is_aggregate(type)) return by_entry_[key] = nullptr;
    const std::string name = shape_name(program, named, type);
    if (size == 0) {
        // This unit only declares it. Another may have described it.
        const auto found = by_name_.lower_bound({name, 0});
        return found != by_name_.end() && found->first.first == name
                   ? by_entry_[key] = found->second
                   : nullptr;
    }
    const bool is_unique = is_pointer(type) || is_descriptor(type) || name.ends_with("{...}");
    if (const auto known = by_name_.find({name, size}); known != by_name_.end() && !is_unique)
        return by_entry_[key] = known->second;
    TypeShape& shape = shapes_.emplace_back(TypeShape{
        name, size, is_aggregate(type), {}, name_of(type).empty() ? named : type, &program});
    by_entry_[key] = by_name_[{name, size}] = &shape;
    std::vector<Slot> slots;
    flatten(program, type, {0, size}, 0, slots);
    std::ranges::stable_sort(slots, {}, &Slot::offset);
    // An array of one element or none at the end has as many as were allocated.
    if (!slots.empty() && slots.back().element != nullptr &&
        slots.back().size <= slots.back().element->size)
        slots.back().size = endless;
    shape.slots = std::move(slots);
    return &shape;
}

const TypeShape* TypeShapes::pointee_at(const TypeShape& shape, const Slot& slot, u64 offset) {
    const TypeShape* owner = &shape;
    const Slot* at = &slot;
    for (int depth = 0; at != nullptr && at->element != nullptr && depth < deepest_member;
         ++depth) {
        owner = at->element;
        offset = (offset - at->offset) % owner->size;
        at = owner->slot_at(offset, sizeof(u64));
    }
    if (at == nullptr || !at->target || offset != at->offset) return nullptr;
    if (at->pointee == nullptr) at->pointee = of(*owner->program, *at->target);
    return at->pointee;
}

void TypeShapes::collect_pieces(const TypeShape& whole, std::span<const Dwarf_Op> steps,
                                std::span<const AddressRange> code, HeldByRegister& held) {
    for (u64 offset = 0; !steps.empty();) {
        const auto piece = std::ranges::find(steps, u8{DW_OP_piece}, &Dwarf_Op::atom);
        const u8 atom = steps[0].atom;
        const bool is_register =
            piece - steps.begin() == 1 && atom >= DW_OP_reg0 && atom <= DW_OP_reg31;
        const bool is_sum = piece - steps.begin() == 2 && atom >= DW_OP_breg0 &&
                            atom <= DW_OP_breg31 && steps[1].atom == DW_OP_stack_value;
        const Slot* slot = is_register || is_sum ? whole.slot_at(offset, sizeof(u64)) : nullptr;
        if (const TypeShape* shape = slot == nullptr ? nullptr : pointee_at(whole, *slot, offset)) {
            const auto name = static_cast<Register>(atom - (is_sum ? DW_OP_breg0 : DW_OP_reg0));
            const Pointer pointer{shape, is_sum ? static_cast<i64>(steps[0].number) : 0};
            for (const AddressRange range : code) held[name].push_back({range, pointer});
        }
        if (piece == steps.end()) break;
        offset += piece->number;
        steps = {piece + 1, steps.end()};
    }
}

void TypeShapes::collect(const Program& program, const Scope& scope, HeldByRegister& held) {
    for (Dwarf_Die variable : scope.variables) {
        Dwarf_Attribute location;
        const std::optional<Dwarf_Die> type = type_of(variable);
        if (!type || dwarf_attr(&variable, DW_AT_location, &location) == nullptr ||
            !(is_pointer(peeled(*type)) || is_aggregate(peeled(*type))))
            continue;
        const TypeShape* whole = of(program, *type);
        Dwarf_Addr base = 0, start = 0, end = 0;
        Dwarf_Op* first = nullptr;
        size_t count = 0;
        for (std::ptrdiff_t at = 0;
             whole != nullptr &&
             (at = dwarf_getlocations(&location, at, &base, &start, &end, &first, &count)) > 0;) {
            const std::array own{AddressRange{{start}, end - start}};
            using Code = std::span<const AddressRange>;
            collect_pieces(*whole, {first, count},
                           end == ~Dwarf_Addr{0} ? Code(scope.ranges) : Code(own), held);
        }
    }
    for (const Scope* child : scope.children) collect(program, *child, held);
}

TypeShapes::Pointer TypeShapes::pointer_in(const Program& program, Address pc, Register name) {
    const Scope* function = name < first_float_register ? program.function_scope(pc) : nullptr;
    if (function == nullptr) return {};
    const auto [entry, added] = by_function_.try_emplace(function);
    if (added) collect(program, *function, entry->second);
    const auto rank = [](const Pointer& it) {
        return it.shape == nullptr
                   ? std::tuple(false, false, u64{0})
                   : std::tuple(it.shape->is_aggregate, it.bias == 0, it.shape->size);
    };
    Pointer best;
    for (const Held& it : entry->second[name])
        if (it.code.contains(pc) && rank(it.pointer) > rank(best)) best = it.pointer;
    return best;
}

const TypeShape* TypeShapes::returned_at(const Program& program, Address pc) {
    const Scope* function = program.function_scope(pc);
    const std::optional<Dwarf_Die> type =
        function == nullptr ? std::nullopt : type_of(function->die);
    const std::optional<Dwarf_Die> target =
        type && is_pointer(peeled(*type)) ? type_of(peeled(*type)) : std::nullopt;
    return target ? of(program, *target) : nullptr;
}

}  // namespace cycleprof
