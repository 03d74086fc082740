#include "analysis/objects/static_objects.h"

#include <algorithm>
#include <utility>

#include "program/dwarf_types.h"
#include "program/dynamic_linking.h"

namespace cycleprof {

StaticObjects::StaticObjects(u32 module, CatalogBuilder& catalog, u32 address_space,
                             Storage storage, std::string suffix)
    : module_(static_cast<u16>(module)),
      program_(*catalog.modules().file(module).program),
      catalog_(catalog),
      address_space_(address_space),
      storage_(storage),
      suffix_(std::move(suffix)) {
    static const NamedRange thread_data{".tdata or .tbss", {{0}, ~u64{0}}};
    for (const NamedRange& symbol : program_.elf().data_symbols(storage))
        symbols_.push_back({symbol.range, std::nullopt, &symbol, ObjectKind::global});
    for (const NamedRange& section :
         storage == Storage::fixed ? program_.elf().sections() : std::span(&thread_data, 1))
        sections_.push_back({section.range, std::nullopt, &section, ObjectKind::region});
}

void StaticObjects::take_over_from(StaticObjects& library) {
    std::map<std::string, Address> copies;
    for (const NamedRange& copy : exported_variables(program_.elf()))
        copies.emplace(copy.name, copy.range.start);
    if (copies.empty()) return;
    for (const NamedRange& original : exported_variables(library.program_.elf())) {
        const auto copy = copies.find(original.name);
        if (copy == copies.end()) continue;
        originals_.try_emplace(copy->second, &library.program_, original.range);
        library.replaced_.insert(original.range.start);
    }
}

/// Only the debug information of what the run touches is read.
void StaticObjects::search(Entry& holder) {
    if (std::exchange(holder.is_searched, true)) return;
    std::vector<StaticVariable> found = program_.statics_in(holder.range, storage_);
    if (found.empty() && storage_ == Storage::per_thread && holder.kind == ObjectKind::global)
        if (const std::optional<Dwarf_Die> die = program_.unplaced_variable(*holder.named))
            found.push_back({*die, holder.range.start});
    for (const StaticVariable& variable : found) {
        const std::optional<Dwarf_Die> type = type_of(variable.die);
        u64 size = type ? size_of(*type) : 0;
        // The type of a Fortran allocatable does not give its descriptor's size.
        const Entry* symbol = size == 0 ? entry_at(symbols_, variable.address) : nullptr;
        if (symbol != nullptr && symbol->range.start == variable.address) size = symbol->range.size;
        if (size == 0 || name_of(variable.die).empty()) continue;
        Entry& entry = variables_[variable.address];
        if (size >= entry.range.size && entry.object == no_id)
            entry = {{variable.address, size}, variable.die, nullptr, ObjectKind::global};
    }
}

StaticObjects::Entry* StaticObjects::variable_at(Address address) {
    const auto after = variables_.upper_bound(address);
    if (after == variables_.begin() || !std::prev(after)->second.range.contains(address))
        return nullptr;
    return &std::prev(after)->second;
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
    if (storage_ == Storage::fixed && program_.elf().segment_at(address) == nullptr) return {};
    Entry* entry = variable_at(address);
    if (entry == nullptr) {
        Entry* symbol = entry_at(symbols_, address);
        Entry* holder = symbol != nullptr ? symbol : entry_at(sections_, address);
        if (holder == nullptr) return {};
        if (symbol != nullptr || !program_.elf().has_local_data_symbols()) search(*holder);
        entry = variable_at(address);
        if (entry == nullptr) entry = holder;
    }
    if (entry->object == no_id) entry->object = add(*entry);
    if (entry->variable) last_variable_ = entry;
    return {entry->object, address - entry->range.start};
}

ObjectId StaticObjects::add(const Entry& entry) {
    Object object{.kind = entry.kind,
                  .module = module_,
                  .address_space = address_space_,
                  .address = entry.range.start + catalog_.modules()[module_].bias,
                  .size = entry.range.size};
    if (storage_ == Storage::per_thread) {
        const bool is_variable = entry.kind == ObjectKind::global;
        object.kind = is_variable ? ObjectKind::per_thread : entry.kind;
        object.address = entry.range.start;
        object.size = is_variable ? entry.range.size : program_.elf().thread_block().size;
    }
    if (entry.kind == ObjectKind::region) {
        object.name = catalog_.intern("(section " + entry.named->name + suffix_ + ")");
        return catalog_.add_object(object);
    }
    const Program* owner = &program_;
    std::optional<Dwarf_Die> variable = entry.variable;
    if (const auto original = originals_.find(entry.range.start);
        !variable && original != originals_.end()) {
        const auto& [library, range] = original->second;
        owner = library;
        for (const StaticVariable& it : library->statics_in(range))
            if (it.address == range.start) variable = it.die;
    }
    const std::string name =
        variable ? owner->qualified_name(*variable)
                 : demangle(entry.named->name.substr(0, entry.named->name.find('@')));
    const bool is_replaced = replaced_.contains(entry.range.start);
    object.name =
        catalog_.intern(is_replaced ? catalog_.modules()[module_].name + ":" + name : name);
    if (!variable) return catalog_.add_object(object);
    object.variable = catalog_.intern(name_of(*variable));
    object.file = catalog_.intern(declaring_file(*variable));
    return catalog_.add_object(object, type_of(*variable));
}

}  // namespace cycleprof
