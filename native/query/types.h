// Accesses by the type and the field that their instructions name.
#pragma once

#include "index/access_types.h"
#include "query/targets.h"

namespace cycleprof {

class AccessTypes {
public:
    explicit AccessTypes(const Index& index);

    /// Fails, with the cause, if no access can have a type.
    void require() const;
    /// Null if that is unknown.
    [[nodiscard]] const AccessType* find(OpId op, ObjectId object) const;
    [[nodiscard]] std::span<const AccessType> all() const { return all_; }
    /// "node.next", or "node" if it has no one field.
    [[nodiscard]] std::string full_name(const AccessType& it) const;

private:
    const Index& index_;
    std::span<const AccessType> all_;
};

/// One for each type, or with `by_field` for each field; and one for all that have no type.
std::vector<ObjectRow> type_rows(Selection& selection, bool by_field);

/// All accesses to a type, which is named with or without "struct" and its namespace. Nothing if
/// there are none.
std::optional<Target> find_type(const Profile& profile, std::string_view name);

std::vector<std::string> type_names(const Profile& profile);

}  // namespace cycleprof
