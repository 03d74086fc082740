#pragma once

#include <vector>

#include "base/file.h"

namespace cycleprof {

/// The offsets in an ELF file of its GNU indirect functions, such as glibc's `memcpy` and `sin`.
/// The code there is not the function: it runs once, and returns the function's address.
std::vector<u64> resolver_offsets(const Path& path);

/// Where the dynamic loader stores a function's address for this file, from the start of its image.
std::vector<u64> pointer_slots(const Path& path, std::string_view function);

}  // namespace cycleprof
