#pragma once

#include "analysis/catalog_builder.h"
#include "index/costs.h"

namespace cycleprof {

/// Where in which type an access is.
struct TypedPlace {
    const TypeShape* shape = nullptr;
    const TypeShape::Slot* slot = nullptr;
    u64 offset = 0;

    explicit operator bool() const { return shape != nullptr; }
};

/// Finds the value that nearly all have, if there is one, in constant space.
template <typename T>
struct Majority {
    T leader{};
    i64 lead = 0;

    void add(const T& value) {
        if (lead == 0) leader = value;
        lead += leader == value ? 1 : -1;
    }
    /// Nine in ten of `count`.
    [[nodiscard]] bool agrees(u64 count) const {
        return lead > 0 && static_cast<u64>(lead) * 10 >= count * 8;
    }
};
using TypedField = std::pair<const TypeShape*, const TypeShape::Slot*>;

/// On one op's accesses to one object.
struct TypeBallot {
    Majority<TypedField> refined, declared;
    Majority<const TypeShape*> type;
    u64 count = 0;
    u64 declared_count = 0;
    u64 aligned = 0;  ///< With elements that follow each other from the object's start.
};
/// Decides what type each op accesses in each object, and what type each heap object has.
class TypeVotes {
public:
    /// `declared` is by the pointer's own type, and may be empty. `refined` is by the pointee's.
    void add(OpId op, const AccessOutcome& outcome, const TypedPlace& declared,
             const TypedPlace& refined);
    /// The access fits no field of its pointer's type, which speaks against those that seem to.
    void add_misfit(OpId op, ObjectId object) { ++ballots_[u64{op} << 32 | object].count; }
    void finish(TypeShapes& shapes, CatalogBuilder& catalog);

private:
    struct Use {
        u64 count = 0;
        u64 aligned = 0;
    };

    /// Uses of a type's head count for it too.
    static Use support_among(const std::vector<std::pair<const TypeShape*, Use>>& uses,
                             const TypeShape& shape);
    static void settle_block(ObjectId id, const std::vector<std::pair<const TypeShape*, Use>>& uses,
                             TypeShapes& shapes, CatalogBuilder& catalog);

    IntegerMap<TypeBallot> ballots_;  ///< By op and object.
};

}  // namespace cycleprof
