#include "analysis/objects/constant_data.h"

#include <algorithm>
#include <cstring>

namespace cycleprof {

ConstantData::Part ConstantData::part_of(const LoadedFile& file, const Step& step) const {
    const Address address = step.record.address;
    const std::string_view bytes = file.bytes_at(address);
    const size_t size = step.op.access_size;
    if (const u32 id = catalog_.origin(step.record.op).function;
        id != no_id && (size == 4 || size == 8) && bytes.size() >= size &&
        step.op.op_class == OpClass::load) {
        // An entry is an address in the function that jumps, or the distance to one from the table.
        constexpr u64 longest_table = 2048;
        const Function& function = catalog_.function(id);
        u64 entry = 0;
        std::memcpy(&entry, bytes.data(), size);
        const Address reached = address + static_cast<u64>(i64{static_cast<i32>(entry)});
        if (AddressRange{function.start, function.size}.contains(file.in_process(Address{entry})) ||
            (size == 4 && static_cast<i32>(entry) < 0 &&
             AddressRange{function.start, function.size + longest_table}.contains(reached)))
            return jump_tables;
    }
    const auto is_text = [](char letter) {
        return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t';
    };
    // A string's end is a part of it, and a number seldom has three letters in a row.
    constexpr size_t enough = 3;
    const std::string_view around = file.bytes_at(address - enough).substr(0, 2 * enough + 1);
    const bool is_in_text =
        size == 1
            ? !std::ranges::search_n(around, 2, true, {}, is_text).empty()
            : std::ranges::all_of(
                  bytes.substr(0, std::max(enough, std::min(size, bytes.find('\0')))), is_text);
    const bool is_number = step.op.op_class == OpClass::float_load && size <= sizeof(double);
    return is_in_text && !is_number ? strings : constants;
}

Found ConstantData::split_section(Found found, const Step& step) {
    const auto [entry, added] = parts_.try_emplace(found.object);
    if (added && catalog_.text(catalog_.object(found.object).name).starts_with("(section .rodata"))
        entry->second = {no_id, no_id, no_id};
    if (!entry->second) return found;
    Object section = catalog_.object(found.object);
    const Part part = part_of(catalog_.modules().file(section.module), step);
    ObjectId& id = entry->second->at(part);
    if (id == no_id) {
        constexpr std::array names{": strings)", ": jump tables)", ": constants)"};
        std::string name = catalog_.text(section.name);
        name.pop_back();
        section.name = catalog_.intern(name + names.at(part));
        id = catalog_.add_object(section);
    }
    return {id, found.offset};
}

}  // namespace cycleprof
