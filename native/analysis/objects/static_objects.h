#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/catalog_builder.h"
#include "analysis/objects/found.h"

namespace cycleprof {

/// One module's globals and statics in one address space, and the sections around them. Or else its
/// thread-local variables.
class StaticObjects {
public:
    /// `suffix` ends the name of a section.
    StaticObjects(u32 module, CatalogBuilder& catalog, u32 address_space,
                  Storage storage = Storage::fixed, std::string suffix = "");

    /// `address` is the file's own.
    Found find(Address address);

    /// Where this module, a program, has copies of `library`'s variables, those take their types.
    /// The originals are then called MODULE:NAME.
    void take_over_from(StaticObjects& library);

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

    u16 module_;
    const Program& program_;
    CatalogBuilder& catalog_;
    u32 address_space_;
    Storage storage_;
    std::string suffix_;
    // An address belongs to the first of these that has it.
    std::map<Address, Entry> variables_;
    std::vector<Entry> symbols_;
    std::vector<Entry> sections_;
    Entry* last_variable_ = nullptr;

    std::map<Address, std::pair<const Program*, AddressRange>> originals_;  ///< By their copies.
    std::set<Address> replaced_;
};

}  // namespace cycleprof
