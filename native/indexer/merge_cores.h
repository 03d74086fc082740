#pragma once

#include <span>

#include "readers/readers.h"

namespace cycleprof {

/// Reads one file for each core of a run, and yields their records in the order of their commits.
/// Each is first kept in a file with no name beside `scratch`.
TraceInfo read_cores(TextInput& first, std::span<const Path> others, const TraceFormat& format,
                     const ReadingHints& hints, const Path& scratch, RecordSink& sink,
                     Progress& progress);

/// Adds what was counted and noticed in one more file of a run.
void add_counts(TraceInfo& whole, const TraceInfo& part, const std::string& name);

}  // namespace cycleprof
