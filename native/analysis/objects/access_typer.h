// Finds the type and the field of each access from the pointer that its instruction goes through.
//
// The debug information says which typed pointer a register holds at some PCs. From there the type
// follows the value: through copies and sums, through memory, and into the pointers that are loaded
// from its fields. docs/types.md has the rules.
#pragma once

#include "analysis/objects/type_votes.h"
#include "analysis/step.h"
#include "state/registers.h"

namespace cycleprof {

class AccessTyper {
public:
    /// A value that points into an element of `shape` at `anchor`, or into an array of them.
    struct Tag {
        const TypeShape* shape = nullptr;
        u64 anchor = 0;
        u64 value = 0;  ///< The tag lapses when its register has another.
    };
    using Tags = std::array<Tag, register_count>;

    AccessTyper(size_t op_count, CatalogBuilder& catalog);

    /// After the step's object has been found, and before its results are in `registers`.
    void take(const Step& step, const Isa& isa, const Registers& registers, Tags& tags);
    /// A new block starts there.
    void forget(Address start) { largest_at(start.value) = {}; }
    /// Puts the accesses' types into the catalog, and corrects the heap objects' by them.
    void finish() { votes_.finish(shapes_, catalog_); }

private:
    /// What the debug information says at one op.
    struct Declared {
        std::array<TypeShapes::Pointer, max_sources> sources;
        const TypeShape* returned = nullptr;
    };
    struct Stored {
        u64 address = 0;
        Tag tag;
    };
    struct Seen {
        u64 address = 0;
        const TypeShape* shape = nullptr;
    };

    const Declared& declared_at(const Step& step);
    const TypeShape* shape_of_variable(ObjectId id);
    TypedPlace place_by(const Tag& tag, const Step& step, bool is_indexed);
    TypedPlace refine(const TypedPlace& declared, const Tag& tag, const Step& step);
    void take_access(const Step& step, const Registers& registers, Tags& tags);
    Seen& largest_at(u64 address) { return largest_[IntegerHash()(address) % largest_.size()]; }
    Stored& stored_at(u64 address) { return stored_[address / sizeof(u32) % stored_.size()]; }

    CatalogBuilder& catalog_;
    TypeShapes shapes_;
    std::vector<u32> declared_of_op_;
    std::vector<Declared> declared_{1};  ///< The first says nothing.
    std::vector<std::optional<const TypeShape*>> variable_shapes_;
    std::vector<Stored> stored_{size_t{1} << 12};  ///< Pointers that lately went to memory.
    std::vector<Seen> largest_{size_t{1} << 16};   ///< The most derived type seen at an address.
    IntegerMap<bool> extensions_;
    TypeVotes votes_;
};

}  // namespace cycleprof
