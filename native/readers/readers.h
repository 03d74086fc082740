#pragma once

#include <string_view>

#include "base/file.h"
#include "base/progress.h"
#include "input/text_input.h"
#include "trace/machine.h"
#include "trace/record.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// A kind of trace, and the files that its producer leaves beside it.
struct TraceFormat {
    std::string_view name;  ///< As in `TraceInfo::format`.
    bool (*recognises)(std::string_view head);
    TraceInfo (*read)(TextInput& input, RecordSink& sink, Progress& progress);
    std::string_view machine_file;
    Machine (*read_machine)(const Path& path);
    Machine (*assumed_machine)();
};

/// Tells the format from the content. Fails with what the input is instead.
const TraceFormat& recognise_format(TextInput& input, Progress& progress);

const TraceFormat& format_named(std::string_view name);

}  // namespace cycleprof
