#pragma once

#include <map>
#include <vector>

#include "analysis/catalog_builder.h"
#include "analysis/objects/found.h"

namespace cycleprof {

/// The globals and statics of one address space, and the sections around them.
class StaticObjects {
public:
    StaticObjects(const Program& program, CatalogBuilder& catalog, u32 address_space);

    Found find(Address address);

private:
    struct Entry {
        AddressRange range;
        std::optional<Dwarf_Die> variable;
        const NamedRange* named;  ///< The symbol or section, if there is no variable.
        ObjectKind kind;
        ObjectId object = no_id;
        bool is_searched = false;  ///< For the variables in it.
    };

    static Entry* entry_at(std::vector<Entry>& layer, Address address);
    Entry* variable_at(Address address);
    void search(Entry& holder);
    ObjectId add(const Entry& entry);

    const Program& program_;
    CatalogBuilder& catalog_;
    u32 address_space_;
    // An address belongs to the first of these that has it.
    std::map<Address, Entry> variables_;
    std::vector<Entry> symbols_;
    std::vector<Entry> sections_;
    Entry* last_variable_ = nullptr;
};

}  // namespace cycleprof
