#pragma once

#include <span>
#include <string>

#include "program/module_map.h"

namespace cycleprof {

/// GDB's `library-list` of a process's modules, less the program and any whose file is not at hand.
std::string describe_libraries(const ModuleMap& map, std::span<const u32> modules);

}  // namespace cycleprof
