#pragma once

#include "query/whatif/shape.h"

namespace cycleprof {

/// The lines that would declare an object of that shape, in C or Fortran. With no `name`, they
/// declare its type alone. A heap object is declared as a pointer.
std::string declaration_of(const Shape& shape, const std::string& name, bool is_heap);

}  // namespace cycleprof
