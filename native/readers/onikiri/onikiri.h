#pragma once

#include "readers/readers.h"

namespace cycleprof::onikiri {

/// Whether text that starts with `head` is a Kanata log with Onikiri's labels.
bool is_kanata(std::string_view head);
/// Reads the log of Onikiri 2's VisualizationDumper.
TraceInfo read_kanata(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                      Progress& progress);

bool is_dump(std::string_view head);
/// Reads the log of its TraceDumper.
TraceInfo read_dump(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                    Progress& progress);

/// Reads the `result.xml` that Onikiri 2 writes when a run ends.
Machine read_result_xml(const Path& path, const TraceInfo* trace, MachineFiles& files);

/// Onikiri's defaults for what a trace cannot reveal.
Machine assumed_machine();

Traits traits();

}  // namespace cycleprof::onikiri
