// Other tools' formats. docs/export.md describes each.
#pragma once

#include "export/output.h"
#include "query/selection.h"
#include "samples/query/run.h"

namespace cycleprof {

/// What only some formats take. Empty is the default.
struct ExportChoices {
    std::string event;
    std::string table;
    std::string object;
    u64 least_cycles = 0;
    std::vector<Path> source_folders;
};

using FormatWriter = void(Selection& selection, const ExportChoices& choices, Output& output);
using SampleFormatWriter = void(SampleSelection& selection, const ExportChoices& choices,
                                Output& output);

struct ExportFormat {
    std::string_view name;
    FormatWriter* write;
    std::string_view options;                     ///< Of the command's, those that are its own.
    SampleFormatWriter* write_samples = nullptr;  ///< Null if it needs a full trace.
};

FormatWriter write_callgrind, write_folded, write_perfetto, write_csv, write_kanata;
SampleFormatWriter write_sampled_callgrind, write_sampled_folded, write_sampled_csv;

inline constexpr auto export_formats = std::to_array<ExportFormat>({
    {"callgrind", write_callgrind, "--event", write_sampled_callgrind},
    {"folded", write_folded, "--event", write_sampled_folded},
    {"perfetto", write_perfetto, "--min-cycles"},
    {"csv", write_csv, "--table --object --misses", write_sampled_csv},
    {"kanata", write_kanata, "--directory"},
});

/// The name of the cycles before a thread's first fetch and after its last commit.
inline constexpr std::string_view unattributed_name = "(unattributed)";

}  // namespace cycleprof
