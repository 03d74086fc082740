#pragma once

#include "readers/readers.h"

namespace cycleprof::gem5 {

/// Whether text that starts with `head` is gem5's debug output, or any O3PipeView log.
bool is_trace(std::string_view head);

/// Joins the lines of the flags O3PipeView, Exec, LSQUnit and Cache, or of those that are there.
TraceInfo read_trace(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                     Progress& progress);

/// Reads `config.ini`, and the `stats.txt` beside it if there is one.
Machine read_config(const Path& path, const TraceInfo* trace, MachineFiles& files);

}  // namespace cycleprof::gem5
