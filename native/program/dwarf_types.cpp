#include "program/dwarf_types.h"

#include <algorithm>
#include <array>

namespace cycleprof {
namespace {

constexpr int deepest_type = 24;
constexpr size_t most_fields = 4096;

int language_of(Dwarf_Die die) {
    Dwarf_Die unit;
    return dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr ? -1 : dwarf_srclang(&unit);
}

bool is_fortran(Dwarf_Die die) {
    const int language = language_of(die);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

std::string type_name(std::optional<Dwarf_Die> type, int depth = 0) {
    if (!type) return "void";
    if (depth > deepest_type) return "?";
    const int tag = tag_of(*type);
    if (is_pointer(*type)) return type_name(type_of(*type), depth + 1) + " *";
    if (tag == DW_TAG_subroutine_type) return "function";
    if (tag == DW_TAG_array_type) return type_name(type_of(*type), depth + 1) + " []";
    if (tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
        tag == DW_TAG_atomic_type)
        return type_name(type_of(*type), depth + 1);
    const std::string name = name_of(*type).empty() ? "{...}" : name_of(*type);
    const int language = language_of(*type);
    const bool is_c = language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
                      language == DW_LANG_C11;
    if (is_c && tag == DW_TAG_structure_type) return "struct " + name;
    return is_c && tag == DW_TAG_union_type ? "union " + name : name;
}

std::vector<Dimension> dimensions_of(Dwarf_Die array) {
    const bool fortran = is_fortran(array);
    std::vector<Dimension> dimensions;
    for (const Dwarf_Die& range : children_of(array)) {
        if (tag_of(range) != DW_TAG_subrange_type) continue;
        const u64 lower = number_of(range, DW_AT_lower_bound).value_or(fortran ? 1 : 0);
        const std::optional<u64> upper = number_of(range, DW_AT_upper_bound);
        dimensions.push_back(
            {static_cast<i64>(lower),
             number_of(range, DW_AT_count).value_or(upper ? *upper - lower + 1 : 0)});
    }
    if (fortran) std::ranges::reverse(dimensions);
    return dimensions;
}

/// DWARF 2 gives it as an expression.
u64 byte_offset_of(Dwarf_Die member) {
    Dwarf_Attribute found;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (const std::optional<u64> offset = number_of(member, DW_AT_data_member_location))
        return *offset;
    const bool adds = dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &found),
                                        &steps, &count) == 0 &&
                      count == 1 && steps->atom == DW_OP_plus_uconst;
    return adds ? steps->number : 0;
}

Layout build_layout(Dwarf_Die type, int depth, size_t& fields_left) {
    Layout layout;
    layout.is_fortran = is_fortran(type);
    while (tag_of(peeled(type)) == DW_TAG_array_type && !is_descriptor(peeled(type)) &&
           ++depth < deepest_type) {
        const std::optional<Dwarf_Die> element = type_of(peeled(type));
        if (!element) break;
        for (const Dimension& dimension : dimensions_of(peeled(type)))
            layout.dimensions.push_back(dimension);
        type = *element;
    }
    layout.type = type_name(type);
    layout.element_size = size_of(type);
    if (depth >= deepest_type) return layout;
    for (const Member& member : members_of(peeled(type))) {
        if (fields_left == 0) break;
        --fields_left;
        Layout field = build_layout(member.type, depth + 1, fields_left);
        field.is_base_class = tag_of(member.die) == DW_TAG_inheritance;
        if (field.is_base_class && field.fields.empty()) continue;
        field.name = field.is_base_class ? field.type : name_of(member.die);
        field.offset = member.bit_position / 8;
        if (member.bit_size != 0) {
            field.bit_offset = member.bit_position % 8;
            field.bit_size = member.bit_size;
            field.element_size = (field.bit_offset + field.bit_size + 7) / 8;
        }
        layout.fields.push_back(std::move(field));
    }
    return layout;
}

std::optional<PointerPart> find_pointer(Dwarf_Die named_type, u64 offset, int depth) {
    const Dwarf_Die type = peeled(named_type);
    if (depth > deepest_type) return std::nullopt;
    if (is_pointer(type) || is_descriptor(type))
        return offset == 0 ? std::optional(PointerPart{"", type_of(type)}) : std::nullopt;
    if (const auto element = type_of(type); element && tag_of(type) == DW_TAG_array_type) {
        const u64 size = size_of(*element);
        auto found = size == 0 ? std::nullopt : find_pointer(*element, offset % size, depth + 1);
        if (found) found->path.insert(0, "[]");
        return found;
    }
    for (const Member& member : members_of(type)) {
        const u64 start = member.bit_position / 8;
        if (offset < start || offset - start >= std::max<u64>(size_of(member.type), 1)) continue;
        auto found = find_pointer(member.type, offset - start, depth + 1);
        if (!found) continue;
        const std::string name = name_of(member.die);
        if (!name.empty() && !name.starts_with("_M_") && !name.starts_with("__"))
            found->path.insert(0, "." + name);
        return found;
    }
    return std::nullopt;
}

}  // namespace

Dwarf_Die peeled(Dwarf_Die type) {
    constexpr std::array wrappers{DW_TAG_typedef,       DW_TAG_const_type,  DW_TAG_volatile_type,
                                  DW_TAG_restrict_type, DW_TAG_atomic_type, DW_TAG_immutable_type,
                                  DW_TAG_packed_type,   DW_TAG_shared_type};
    for (int depth = 0; depth < deepest_type && std::ranges::count(wrappers, tag_of(type)) != 0;
         ++depth)
        type = type_of(type).value_or(type);
    return type;
}

bool is_pointer(Dwarf_Die type) {
    const int tag = tag_of(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

bool is_descriptor(Dwarf_Die type) {
    return tag_of(type) == DW_TAG_array_type && dwarf_hasattr(&type, DW_AT_data_location) != 0;
}

std::vector<Member> members_of(Dwarf_Die aggregate) {
    std::vector<Member> members;
    for (Dwarf_Die die : children_of(aggregate)) {
        if (tag_of(die) != DW_TAG_member && tag_of(die) != DW_TAG_inheritance) continue;
        const std::optional<Dwarf_Die> type = type_of(die);
        if (!type || dwarf_hasattr(&die, DW_AT_declaration) != 0 ||
            dwarf_hasattr(&die, DW_AT_virtuality) != 0)
            continue;
        const u64 bits = number_of(die, DW_AT_bit_size).value_or(0);
        u64 position = byte_offset_of(die) * 8 + number_of(die, DW_AT_data_bit_offset).value_or(0);
        // The older form counts from the most significant bit of the storage unit.
        if (const auto from_top = number_of(die, DW_AT_bit_offset))
            position +=
                number_of(die, DW_AT_byte_size).value_or(size_of(*type)) * 8 - *from_top - bits;
        members.push_back({die, *type, position, static_cast<u32>(bits)});
    }
    return members;
}

Layout layout_of(Dwarf_Die type) {
    size_t fields_left = most_fields;
    return build_layout(type, 0, fields_left);
}

u64 size_of(Dwarf_Die type) {
    u64 count = 1;
    for (int depth = 0; depth < deepest_type; ++depth) {
        type = peeled(type);
        if (Dwarf_Word size = 0; dwarf_aggregate_size(&type, &size) == 0) return count * size;
        // It fails on an array of a type unit's type.
        const std::optional<Dwarf_Die> element = type_of(type);
        if (tag_of(type) != DW_TAG_array_type || is_descriptor(type) || !element) break;
        for (const Dimension& dimension : dimensions_of(type)) count *= dimension.count;
        type = *element;
    }
    return 0;
}

std::optional<PointerPart> pointer_at(Dwarf_Die type, u64 offset) {
    return find_pointer(type, offset, 0);
}

}  // namespace cycleprof
