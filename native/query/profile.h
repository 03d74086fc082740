#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "index/index.h"
#include "program/layout.h"
#include "program/module_map.h"
#include "query/results.h"

namespace cycleprof {

/// Fails, with the way to get it, unless the trace can tell `what`.
void require(const Ability& ability, std::string_view what);

/// Fails if the index holds samples. `who` starts the sentence.
void require_full_trace(const Index& index, std::string_view who);

/// A range of addresses that the user has named. It stands in for the objects beneath it.
struct UserRange {
    std::string name;
    AddressRange range;
    std::optional<Layout> layout;
};

/// What queries look at: an index, its modules' files, and the user's ranges.
/// Those are objects too, numbered on from the index's own.
class Profile {
public:
    /// `given` are the files that the user has named, the program first. The others are opened
    /// where the index says that they are; but with no program, a trace goes by address.
    explicit Profile(const Index& index, std::span<const Program* const> given = {});

    [[nodiscard]] const Index& index() const { return index_; }
    [[nodiscard]] const ModuleMap& modules() const { return *modules_; }
    /// Whether the user has given it.
    [[nodiscard]] bool has_program() const { return has_program_; }
    /// The user's. Fails if it is not at hand.
    [[nodiscard]] const Program& program() const;
    /// The same, with none of the user's ranges.
    [[nodiscard]] Profile without_ranges() const;

    /// Replaces a range of the same name. Where ranges overlap, the later one wins.
    void name_range(UserRange range);
    void forget_range(const std::string& name);
    /// The user knows better what some heap objects' elements are.
    void set_type(std::span<const ObjectId> objects, const Layout& element);
    [[nodiscard]] bool has_users_types() const { return has_users_types_; }
    [[nodiscard]] const std::vector<UserRange>& user_ranges() const { return user_ranges_; }
    /// Moves an access into the user's range that holds it, if one does.
    void apply_user_ranges(const Record& record, AccessOutcome& outcome) const;
    [[nodiscard]] bool is_user_range(ObjectId id) const { return id >= index_.objects().size(); }

    [[nodiscard]] ObjectName name_of(ObjectId id) const;
    /// Of a heap object, that of its largest block. Null if it has no known type.
    [[nodiscard]] const Layout* layout_of(ObjectId id) const;
    /// What an access touched, as the source would write it: "data[3][5]", "node->next".
    [[nodiscard]] std::string element_at(const AccessOutcome& outcome) const;

    [[nodiscard]] Source source_of_place(u32 place) const;
    /// The line that rankings charge `op` to: its innermost one outside system headers, if it has
    /// one.
    [[nodiscard]] u32 ranked_place(OpId op) const;
    /// That line, or else the op's function alone.
    [[nodiscard]] Source source_of(OpId op) const;

private:
    [[nodiscard]] const UserRange& user_range(ObjectId id) const {
        return user_ranges_.at(id - index_.objects().size());
    }

    const Index& index_;
    bool has_program_;
    bool has_users_types_ = false;
    std::shared_ptr<const ModuleMap> modules_;
    std::vector<UserRange> user_ranges_;
    mutable std::map<ObjectId, Layout> layouts_;
};

}  // namespace cycleprof
