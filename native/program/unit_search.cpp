#include "program/unit_search.h"

#include <gelf.h>

#include <algorithm>
#include "program/elf_sections.h"

namespace cycleprof {
namespace {

constexpr size_t npos = std::string_view::npos;

/// Of ".debug_`name`", which libdw has uncompressed. Empty if there is none.
std::string_view debug_section(Dwarf* dwarf, const std::string& name) {
    for (const ElfSection& section : sections_of(dwarf_getelf(dwarf)))
        if (section.name == ".debug_" + name || section.name == ".zdebug_" + name)
            return section.bytes();
    return {};
}

std::string_view part_of(std::string_view bytes, u64 at, u64 size) {
    return bytes.substr(std::min<u64>(at, bytes.size()), size);
}

u64 number_at(std::string_view bytes, u64 at, size_t size) {
    u64 number = 0;
    part_of(bytes, at, std::min(size, sizeof number))
        .copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
}

u8 address_size(Dwarf_Die unit) {
    u8 size = 0;
    dwarf_diecu(&unit, &unit, &size, nullptr);
    return std::max<u8>(size, 1);
}

/// Finds the expressions that are `DW_OP_addr`, alone or with an offset. Each comes after its
/// length.
void search_entries(std::string_view entries, u8 size, u32 unit, std::vector<Mention>& found) {
    constexpr u64 longest_offset = 6;
    for (size_t at = 0; (at = entries.find(char{DW_OP_addr}, at + 1)) != npos;) {
        const u64 rest = u64{static_cast<u8>(entries[at - 1])} - 1 - size;
        if (rest == 0 ||
            (rest <= longest_offset && number_at(entries, at + 1 + size, 1) == DW_OP_plus_uconst))
            found.push_back({{number_at(entries, at + 1, size)}, unit});
    }
}

/// Finds those that are a constant of an address's size, and then the look-up of thread-local data.
void search_thread_locals(std::string_view entries, u8 size, u32 unit,
                          std::vector<Mention>& found) {
    const std::array<char, 2> start{static_cast<char>(size + 2),
                                    size == 4 ? char{DW_OP_const4u} : char{DW_OP_const8u}};
    for (size_t at = 0; (at = entries.find(start.data(), at + 1, start.size())) != npos;) {
        const u64 last = number_at(entries, at + 2 + size, 1);
        if (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address)
            found.push_back({{number_at(entries, at + 2, size)}, unit});
    }
}

/// `DW_OP_addrx` takes its address from the unit's own part of this table.
void search_table(std::string_view table, std::span<const Dwarf_Die> units,
                  std::vector<Mention>& found) {
    std::vector<std::pair<u64, u32>> bases;
    for (u32 unit = 0; unit < units.size(); ++unit)
        for (const unsigned attribute : {DW_AT_addr_base, DW_AT_GNU_addr_base})
            if (const std::optional<u64> base = number_of(units[unit], attribute))
                bases.emplace_back(*base, unit);
    std::ranges::sort(bases);
    for (const auto& [base, unit] : bases) {
        const auto next = std::ranges::upper_bound(bases, std::pair(base, no_id));
        const std::string_view part =
            part_of(table, base, next == bases.end() ? npos : next->first - base);
        const u8 size = address_size(units[unit]);
        for (size_t at = 0; at + size <= part.size(); at += size)
            found.push_back({{number_at(part, at, size)}, unit});
    }
}

/// Empty if it is of a form that we do not know.
std::string_view line_table_header(std::string_view tables, u64 offset) {
    constexpr u64 longest_usual = 0xfffffff0;
    if (number_at(tables, offset, 4) >= longest_usual) return {};
    const u64 length_at = offset + (number_at(tables, offset + 4, 2) >= 5 ? 8 : 6);
    return part_of(tables, length_at + 4, number_at(tables, length_at, 4));
}

}  // namespace

std::vector<Mention> mentioned_addresses(Dwarf* dwarf, std::span<const Dwarf_Die> units,
                                         Storage storage) {
    const auto search = storage == Storage::fixed ? search_entries : search_thread_locals;
    std::vector<Mention> found;
    const std::string_view entries = debug_section(dwarf, "info");
    for (u32 unit = 0; unit < units.size(); ++unit) {
        Dwarf_Die root = units[unit];
        const Dwarf_Off start = dwarf_dieoffset(&root) - dwarf_cuoffset(&root);
        Dwarf_Off end = 0;
        if (dwarf_nextcu(dwarf, start, &end, nullptr, nullptr, nullptr, nullptr) == 0)
            search(part_of(entries, start, end - start), address_size(root), unit, found);
    }
    if (storage == Storage::fixed) search_table(debug_section(dwarf, "addr"), units, found);
    std::ranges::sort(found);
    return found;
}

std::vector<u32> units_naming(Dwarf* dwarf, std::span<const Dwarf_Die> units,
                              std::string_view file_name) {
    // A header holds a file's path, or else the offset of it, or of its end, among these strings.
    const std::string ending = std::string(file_name) + '\0';
    const std::string_view strings = debug_section(dwarf, "line_str");
    std::vector<bool> leads_to_name(strings.size());
    for (size_t at = strings.find(ending); at != npos; at = strings.find(ending, at + 1))
        for (size_t from = at; from != npos && strings[from] != '\0'; --from)
            leads_to_name[from] = true;
    const auto may_name = [&](std::string_view header) {
        u32 offset = 0;
        for (const char byte : header) {
            offset = offset >> 8 | u32{static_cast<u8>(byte)} << 24;
            if (offset < strings.size() && leads_to_name[offset]) return true;
        }
        return header.empty() || header.find(ending) != npos;
    };
    const std::string_view tables = debug_section(dwarf, "line");
    std::vector<u32> found;
    for (u32 unit = 0; unit < units.size(); ++unit)
        if (const std::optional<u64> offset = number_of(units[unit], DW_AT_stmt_list);
            offset && may_name(line_table_header(tables, *offset)))
            found.push_back(unit);
    return found;
}

}  // namespace cycleprof
