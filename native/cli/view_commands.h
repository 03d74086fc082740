// The commands that write a trace's results to a file.
#pragma once

#include <optional>
#include <string>

#include "indexer/indexer.h"
#include "record/process.h"

namespace cycleprof {

/// As the user typed it.
struct ViewRequest {
    Words operands;  ///< [ELF] TRACE, for each run.
    IndexRequest index;
    Words elves;
    std::optional<Path> output;
    std::string cycles;
    std::string thread;
    std::string function;
    Words source_folders;
};

struct ExportRequest : ViewRequest {
    std::string format;
    std::string event;
    std::string time;
    std::string table;
    std::string object;
    std::string least_cycles;
    bool misses_only = false;
};

/// "callgrind|folded|..."
std::string export_format_names();

void run_export(const ExportRequest& request);

/// Becomes a GDB that writes the report, or fails.
[[noreturn]] void run_report(const ViewRequest& request);

}  // namespace cycleprof
