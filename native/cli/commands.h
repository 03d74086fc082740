#pragma once

#include <optional>
#include <string>
#include <vector>

#include "indexer/indexer.h"
#include "record/request.h"

namespace cycleprof {

void run_index(IndexRequest request, const std::optional<Path>& elf);

/// "1,000 instructions in 2,000 cycles, 3,000 bytes"
std::string describe(const Index& index);

/// These two return the exit status.
int run_cc(const std::vector<std::string>& arguments);
int run_record(const RecordRequest& request);

/// Speaks GDB's remote protocol on standard input and output.
void run_serve(const Path& elf, const Path& trace);

/// Becomes GDB, or fails.
[[noreturn]] void run_gdb(const std::optional<Path>& elf, const Path& trace,
                          const std::vector<std::string>& arguments);

}  // namespace cycleprof
