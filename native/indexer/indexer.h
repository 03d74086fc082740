#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "index/index.h"
#include "program/program.h"

namespace cycleprof {

/// What is not given stays as an existing index has it.
struct IndexRequest {
    Path trace;  ///< A trace, an index, or "-" for standard input.
    const Program* program = nullptr;
    std::optional<Path> machine_file;
    std::optional<Path> output;
    std::optional<std::vector<std::string>> settings;
    std::optional<std::vector<std::string>> allocators;
};

struct OpenedIndex {
    enum class Work : u8 { reused, analysed, built };

    std::unique_ptr<Index> index;
    Work work = Work::reused;
    std::vector<std::string> warnings;  ///< About this opening; the index has its own too.
};

/// Opens the trace's index, after building it if it is missing or stale, or analysing it again if
/// the ELF or the machine is another. No file but an index is ever replaced, and that only by a
/// whole one.
OpenedIndex open_index(const IndexRequest& request, Progress& progress);

}  // namespace cycleprof
