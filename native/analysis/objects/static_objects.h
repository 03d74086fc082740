#pragma once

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
    };

    static Entry* entry_at(std::vector<Entry>& layer, Address address);
    ObjectId add(const Entry& entry);

    const Program& program_;
    CatalogBuilder& catalog_;
    u32 address_space_;
    /// Variables of the debug information, then data symbols, then sections.
    std::array<std::vector<Entry>, 3> layers_;
    Entry* last_variable_ = nullptr;
};

}  // namespace cycleprof
