#pragma once

#include <optional>
#include <string>
#include <vector>

#include "indexer/indexer.h"

namespace cycleprof {

void run_index(IndexRequest request, const std::optional<Path>& elf);

/// Becomes GDB, or fails.
[[noreturn]] void run_gdb(const Path& elf, const Path& trace,
                          const std::vector<std::string>& arguments);

}  // namespace cycleprof
