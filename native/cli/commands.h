#pragma once

#include <optional>
#include <string>
#include <vector>

#include "indexer/indexer.h"

namespace cycleprof {

void run_index(IndexRequest request, const std::optional<Path>& elf);

/// Speaks GDB's remote protocol on standard input and output.
void run_serve(const Path& elf, const Path& trace);

/// Becomes GDB, or fails.
[[noreturn]] void run_gdb(const Path& elf, const Path& trace,
                          const std::vector<std::string>& arguments);

}  // namespace cycleprof
