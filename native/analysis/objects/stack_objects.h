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
    struct Slot {
        LocalLocation location;
        ObjectId object = no_id;
    };

    [[nodiscard]] std::optional<u64> base_of(const LocalLocation& location, const Frame& frame,
                                             const Registers* registers) const;
    Found find_variable(Address address, const Frame& frame, const Registers* registers);
    ObjectId variable_object(const LocalLocation& location, const StaticOp& op);
    ObjectId frame_object(OpId op);
    [[nodiscard]] LoadedFile file_of(const StaticOp& op) const {
        return catalog_.modules().file(op.module);
    }
    bool holds_saved_register(Address address, const Frame& frame);

    std::span<const StaticOp> ops_;

    const Isa& isa_;
    CatalogBuilder& catalog_;
    u32 address_space_;
    IntegerMap<std::vector<Slot>> slots_by_op_;
    IntegerMap<ObjectId> by_declaration_;
    IntegerMap<ObjectId> by_function_;
    IntegerMap<std::vector<i64>> saved_slots_by_function_;
    IntegerMap<bool> of_system_;
};

}  // namespace cycleprof
