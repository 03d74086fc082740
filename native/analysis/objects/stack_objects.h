#pragma once

#include <vector>

#include "analysis/catalog_builder.h"
#include "analysis/objects/call_stack.h"
#include "analysis/objects/found.h"
#include "program/locals.h"

namespace cycleprof {

/// The variables and frames on the stacks of one address space.
class StackObjects {
public:
    StackObjects(std::span<const StaticOp> ops, const Isa& isa, CatalogBuilder& catalog,
                 u32 address_space);

    /// The variable, or else the frame, that holds `address` on this thread's stack now.
    Found find(Address address, CallStack& stack, const Registers& registers);

    /// Whether the variable that `object` stands for is the user's own.
    [[nodiscard]] bool is_users(ObjectId object) const { return !of_system_.contains(object); }

private:
    /// What is known of the frame while one op runs.
    struct View {
        Address pc;  ///< In its file.
        const FunctionLocals* locals = nullptr;
        std::vector<LocalLocation> moving;
        std::vector<std::pair<const Scope*, u32>>
            lines;  ///< Of the function, and each inlined call.
        const LocalLocation* last_in_scope =
            nullptr;  ///< The latest answer, if it was beyond doubt.
        ObjectId last_object = no_id;

        [[nodiscard]] bool is_declared(const LocalLocation& location) const;
    };

    View& view_from(OpId op);

    [[nodiscard]] std::optional<u64> base_of(const LocalLocation& location, const Frame& frame,
                                             const Registers* registers) const;
    Found find_variable(Address address, const Frame& frame, const Registers* registers);
    ObjectId variable_object(const LocalLocation& location, const StaticOp& op, bool in_scope);
    ObjectId frame_object(OpId op);
    [[nodiscard]] LoadedFile file_of(const StaticOp& op) const {
        return catalog_.modules().file(op.module);
    }
    bool holds_saved_register(Address address, const Frame& frame);

    std::span<const StaticOp> ops_;

    const Isa& isa_;
    CatalogBuilder& catalog_;
    u32 address_space_;
    std::vector<std::unique_ptr<View>> views_;  ///< By op.
    IntegerMap<ObjectId> by_declaration_;
    IntegerMap<ObjectId> by_function_;
    IntegerMap<std::vector<i64>> saved_slots_by_function_;
    IntegerMap<bool> of_system_;
};

}  // namespace cycleprof
