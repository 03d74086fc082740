#include "analysis/objects/static_objects.h"

#include <algorithm>

#include "program/dwarf_types.h"

namespace cycleprof {

StaticObjects::StaticObjects(const Program& program, CatalogBuilder& catalog, u32 address_space)
    : program_(program), catalog_(catalog), address_space_(address_space) {
    auto& [variables, symbols, sections] = layers_;
    for (const StaticVariable& variable : program.statics()) {
        const std::optional<Dwarf_Die> type = type_of(variable.die);
        u64 size = type ? size_of(*type) : 0;
        // The type of a Fortran allocatable does not give its descriptor's size.
        const NamedRange* symbol =
            size == 0 ? range_at(program.elf().data_symbols(), variable.address) : nullptr;
        if (symbol != nullptr && symbol->range.start == variable.address) size = symbol->range.size;
        if (size != 0 && !name_of(variable.die).empty())
            variables.push_back(
                {{variable.address, size}, variable.die, nullptr, ObjectKind::global});
    }
    std::ranges::stable_sort(variables, {}, [](const Entry& entry) {
        return std::pair(entry.range.start, entry.range.size);
    });
    for (const NamedRange& symbol : program.elf().data_symbols())
        symbols.push_back({symbol.range, std::nullopt, &symbol, ObjectKind::global});
    for (const NamedRange& section : program.elf().sections())
        sections.push_back({section.range, std::nullopt, &section, ObjectKind::region});
}

StaticObjects::Entry* StaticObjects::entry_at(std::vector<Entry>& layer, Address address) {
    const auto after = std::ranges::upper_bound(
        layer, address, {}, [](const Entry& entry) { return entry.range.start; });
    if (after == layer.begin() || !std::prev(after)->range.contains(address)) return nullptr;
    return &*std::prev(after);
}

Found StaticObjects::find(Address address) {
    if (last_variable_ != nullptr && last_variable_->range.contains(address))
        return {last_variable_->object, address - last_variable_->range.start};
    if (program_.elf().segment_at(address) == nullptr) return {};
    for (std::vector<Entry>& layer : layers_) {
        Entry* entry = entry_at(layer, address);
        if (entry == nullptr) continue;
        if (entry->object == no_id) entry->object = add(*entry);
        if (entry->variable) last_variable_ = entry;
        return {entry->object, address - entry->range.start};
    }
    return {};
}

ObjectId StaticObjects::add(const Entry& entry) {
    Object object{.kind = entry.kind,
                  .address_space = address_space_,
                  .address = entry.range.start,
                  .size = entry.range.size};
    if (entry.variable) {
        object.name = catalog_.intern(program_.qualified_name(*entry.variable));
        object.variable = catalog_.intern(name_of(*entry.variable));
        object.file = catalog_.intern(declaring_file(*entry.variable));
        return catalog_.add_object(object, type_of(*entry.variable));
    }
    object.name =
        catalog_.intern(entry.kind == ObjectKind::region ? "(section " + entry.named->name + ")"
                                                         : demangle(entry.named->name));
    return catalog_.add_object(object);
}

}  // namespace cycleprof
