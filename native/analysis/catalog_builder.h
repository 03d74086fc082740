#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <set>
#include "index/access_types.h"
#include "index/catalog.h"
#include "index/index_writer.h"
#include "index/metadata.h"
#include "program/function_locals.h"
#include "program/module_map.h"
#include "program/type_shapes.h"

namespace cycleprof {

/// Collects the names behind a trace's addresses: at once for its ops, and for objects as the
/// analysis meets them.
class CatalogBuilder {
public:
    explicit CatalogBuilder(const ModuleMap& modules) : modules_(modules) {}

    /// Adds the next op. It has no names unless it `is_in_file`.
    void add_op(Location location, bool is_in_file = true);
    /// Puts an op that has no function into its module's one of this name, which grows to `code`.
    void name_function(OpId op, u32 module, const std::string& name, AddressRange code,
                       Function::Kind kind = Function::Kind::whole);
    /// Gives a function what has been learnt of it by seeing it run.
    void rename_function(u32 id, const std::string& name, Function::Kind kind);

    Text intern(const std::string& text);
    [[nodiscard]] std::string text(Text text) const {
        return texts_.substr(text.offset, text.size);
    }

    [[nodiscard]] const ModuleMap& modules() const { return modules_; }
    [[nodiscard]] const OpOrigin& origin(OpId op) const { return op_origins_[op]; }
    [[nodiscard]] const Place& place(u32 id) const { return places_[id]; }
    [[nodiscard]] const Function& function(u32 id) const { return functions_[id]; }
    /// The function or inlined call that a place is in, if the debug information has one.
    [[nodiscard]] const Scope* scope_of(u32 place) const { return place_scopes_[place]; }
    /// Of the function that was compiled with `scope` in it.
    const FunctionLocals& locals_of(const Scope& scope);
    /// The innermost place of `op` outside system headers and system libraries, or `no_id`.
    [[nodiscard]] u32 user_place(OpId op) const;
    /// "foo.c:60".
    [[nodiscard]] std::string label(u32 place) const;

    /// `type` is that of the variable, or of one element of a heap block.
    ObjectId add_object(const Object& object, std::optional<Dwarf_Die> type = std::nullopt);
    [[nodiscard]] Object& object(ObjectId id) { return objects_[id]; }
    [[nodiscard]] std::optional<Dwarf_Die>& type_of_object(ObjectId id) {
        return object_types_[id];
    }

    /// Its uses do not bear its type out.
    void doubt_type_of(ObjectId id) { doubtful_.insert(id); }
    /// A library allocated it for the user's line, as a container does.
    void note_from_library(ObjectId id) { from_library_.insert(id); }
    /// A wrapper's block has gone to its caller's site, with the accesses that it had.
    void note_move(ObjectId from, ObjectId to) { moves_[from].insert(to); }
    /// Unless it is a library's, it will be named for the function that allocates it.
    void note_pool(ObjectId id) { pools_.insert(id); }

    /// In the order of the ops, and then of the objects. `slot` may be null.
    void add_access_type(OpId op, ObjectId object, const TypeShape& shape,
                         const TypeShape::Slot* slot);

    void write(IndexWriter& writer);

private:
    u32 place_of(const std::vector<InlineFrame>& frames, Address pc);
    u32 function_of(Address pc);
    u32 routine_of(const Scope& function);
    u32 routine_of(const NamedRange& symbol, Function::Kind kind);
    void move_routines_to_their_code();
    void pass_types_on();
    u32 file_of(const SourcePath& path);

    const ModuleMap& modules_;
    u16 module_ = 0;  ///< These two are of the op at hand.
    const Program* program_ = nullptr;
    std::string texts_;
    std::unordered_map<std::string, Text> text_ids_;
    std::vector<SourceFile> files_;
    std::unordered_map<std::string, u32> file_ids_;
    std::vector<Place> places_;
    std::vector<const Scope*> place_scopes_;
    std::map<std::tuple<const Scope*, u32, u32, u32>, u32> place_ids_;
    std::unordered_map<const Scope*, u32> copies_;
    std::unordered_map<const Scope*, FunctionLocals> locals_;
    std::vector<Routine> routines_;
    std::map<std::tuple<std::string, u32, u32>, u32> routine_ids_;  ///< By name, file and line.
    std::map<std::pair<const NamedRange*, u16>, u32>
        symbol_routine_ids_;  ///< With no debug information.
    std::vector<Function> functions_;
    std::map<std::pair<const NamedRange*, u16>, u32> function_ids_;
    std::map<std::pair<std::string, u32>, u32> named_function_ids_;
    std::vector<OpOrigin> op_origins_;
    std::vector<bool> is_system_op_;
    std::vector<AccessType> access_types_;
    std::map<const TypeShape*, Text> layouts_;
    std::set<ObjectId> doubtful_;
    std::set<ObjectId> from_library_;
    std::set<ObjectId> pools_;
    std::map<ObjectId, std::set<ObjectId>> moves_;
    std::vector<Object> objects_;
    std::vector<std::optional<Dwarf_Die>> object_types_;
};

}  // namespace cycleprof
