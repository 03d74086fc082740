#pragma once

#include "base/file.h"
#include "base/progress.h"
#include "input/text_input.h"
#include "trace/machine.h"
#include "trace/record.h"
#include "trace/trace_info.h"

namespace cycleprof::onikiri {

/// Reads the log of Onikiri 2's VisualizationDumper.
TraceInfo read_kanata(TextInput& input, RecordSink& sink, Progress& progress);

/// Reads the `result.xml` that Onikiri 2 writes when a run ends.
Machine read_result_xml(const Path& path);

/// Onikiri's defaults for what a trace cannot reveal.
Machine assumed_machine();

}  // namespace cycleprof::onikiri
