#include "program/die.h"
#include "program/bounded_name.h"

namespace cycleprof {

std::string name_of(Dwarf_Die die) {
    const char* name = dwarf_diename(&die);
    return name == nullptr ? "" : bounded_name(name);
}

std::string linkage_name_of(Dwarf_Die die) {
    Dwarf_Attribute found;
    const char* name = dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &found));
    return name == nullptr ? name_of(die) : name;
}

const char* directory_of(Dwarf_Die unit) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(&unit, DW_AT_comp_dir, &found));
}

std::optional<u64> number_of(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &found), &value) != 0)
        return std::nullopt;
    return value;
}

std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
    Dwarf_Attribute found;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &found), &type) == nullptr)
        return std::nullopt;
    // With type units, a stub stands for a type that another unit defines.
    Dwarf_Die defined;
    const bool is_stub =
        dwarf_formref_die(dwarf_attr(&type, DW_AT_signature, &found), &defined) != nullptr;
    return is_stub ? defined : type;
}

Dwarf_Die declaration_of(Dwarf_Die die) {
    constexpr int longest_chain = 8;
    for (int step = 0; step < longest_chain; ++step) {
        Dwarf_Attribute found;
        Dwarf_Die next;
        if (dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &found), &next) == nullptr &&
            dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &found), &next) == nullptr)
            break;
        die = next;
    }
    return die;
}

std::string declaring_file(Dwarf_Die die) {
    // libdw's own function takes file 0 for none, though in DWARF 5 it is the unit's main file.
    die = declaration_of(die);
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    const std::optional<u64> number = number_of(die, DW_AT_decl_file);
    if (!number || dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return "";
    const char* file = dwarf_filesrc(files, *number, nullptr, nullptr);
    return file == nullptr ? "" : file;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die die) {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int status = dwarf_child(&die, &child); status == 0;
         status = dwarf_siblingof(&child, &child))
        children.push_back(child);
    return children;
}

std::vector<AddressRange> ranges_of(Dwarf_Die die) {
    std::vector<AddressRange> ranges;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
        // The linker leaves code that it dropped at address 0.
        if (start != 0 && end > start) ranges.push_back({{start}, end - start});
    }
    return ranges;
}

}  // namespace cycleprof
