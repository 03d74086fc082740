#pragma once

#include <deque>
#include <map>

#include "program/program.h"

namespace cycleprof {

/// A type as a flat row of the things that an instruction can load or store.
struct TypeShape {
    struct Slot {
        u64 offset = 0;
        u64 size = 0;
        std::string path;                 ///< "next", "pos.x", "rows[]"; empty for a scalar type.
        std::optional<Dwarf_Die> target;  ///< Of a pointer.
        const TypeShape* element = nullptr;  ///< Of an array.
        mutable const TypeShape* pointee = nullptr;
    };

    std::string name;  ///< Without "struct".
    u64 size = 0;
    bool is_aggregate = false;
    std::vector<Slot> slots;  ///< By their offsets. A union's overlap.
    Dwarf_Die die;
    const Program* program = nullptr;

    /// The one that an access of `bytes` at `offset` fits best; null in padding or past the end.
    [[nodiscard]] const Slot* slot_at(u64 offset, u64 bytes) const;
    /// Whether it starts with all of `head` and has more, as a derived class does.
    [[nodiscard]] bool extends(const TypeShape& head) const;
    /// Whether it is mostly an array of bytes, in which other things can be put.
    [[nodiscard]] bool is_storage() const;
};

/// Gives types of one name and size one shape, whichever unit describes them.
class TypeShapes {
public:
    /// Of an array, its element's. Null for a function, or a struct whose members are unknown.
    const TypeShape* of(const Program& program, Dwarf_Die type);
    /// What the pointer at `offset` in `shape` points to; null if that is no typed pointer.
    const TypeShape* pointee_at(const TypeShape& shape, const TypeShape::Slot& slot, u64 offset);

    /// A variable that is a register, or a register plus `bias`, and that points to `shape`.
    struct Pointer {
        const TypeShape* shape = nullptr;
        i64 bias = 0;
    };
    /// Of several variables in one register, the one whose type is largest. `pc` is the file's.
    Pointer pointer_in(const Program& program, Address pc, Register name);
    /// What the function at `pc` returns a pointer to, or null.
    const TypeShape* returned_at(const Program& program, Address pc);

private:
    struct Held {
        AddressRange code;
        Pointer pointer;
    };
    using HeldByRegister = std::map<Register, std::vector<Held>>;

    void flatten(const Program& program, Dwarf_Die type, const TypeShape::Slot& whole, int depth,
                 std::vector<TypeShape::Slot>& slots);
    /// Of one location of a variable, which holds in `code`.
    void collect_pieces(const TypeShape& whole, std::span<const Dwarf_Op> steps,
                        std::span<const AddressRange> code, HeldByRegister& held);
    void collect(const Program& program, const Scope& scope, HeldByRegister& held);

    std::deque<TypeShape> shapes_;
    std::map<std::pair<std::string, u64>, const TypeShape*> by_name_;
    IntegerMap<const TypeShape*> by_entry_;
    std::map<const Scope*, HeldByRegister> by_function_;
};

}  // namespace cycleprof
