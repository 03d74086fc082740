#pragma once

#include "program/type_shapes.h"

namespace cycleprof {

/// Finds the field that an instruction accesses with no trace: by the typed pointer that is in its
/// base register, or that was loaded into that since the last jump target.
class InstructionTypes {
public:
    using Field = std::pair<const TypeShape*, const TypeShape::Slot*>;

    /// Both are null if that is unknown. `pc` is the file's.
    Field field_at(const Program& program, Address pc);

private:
    void read_function(const Program& program, AddressRange code, std::map<Address, Field>& fields);

    TypeShapes shapes_;
    std::map<const NamedRange*, std::map<Address, Field>> by_function_;
};

}  // namespace cycleprof
