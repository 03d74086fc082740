#pragma once

#include <string_view>

#include "base/file.h"
#include "base/progress.h"
#include "input/text_input.h"
#include "trace/machine.h"
#include "trace/record.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// What is known before a trace is read. A reader must do without any of it.
struct ReadingHints {
    Machine machine;
    std::optional<Path> mapping;  ///< Of an unknown core's log.
};

/// A kind of trace, and the files that its producer leaves beside it.
struct TraceFormat {
    std::string_view name;  ///< As in `Traits::reader`.
    bool (*recognises)(std::string_view head);
    TraceInfo (*read)(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                      Progress& progress);
    std::string_view machine_file;   ///< Empty if its producer writes none.
    std::string_view counters_file;  ///< Beside that one, if they are not in it.
    /// `trace` is null before it has been read. Unless it fails, it fills `files`.
    Machine (*read_machine)(const Path& path, const TraceInfo* trace, MachineFiles& files);
    Machine (*assumed_machine)();
    Traits (*producers_traits)();

    [[nodiscard]] Traits traits() const;
};

/// Of our own recorder, which writes no text.
inline constexpr std::string_view recorder_format = "recorder";

/// Reads all of `input`, and gives what it learns the format's traits. Of those, a reader sets
/// `is_modelled` itself, if the trace has no times.
TraceInfo read_as(const TraceFormat& format, TextInput& input, const ReadingHints& hints,
                  RecordSink& sink, Progress& progress);

/// Whether text that starts with `head` is a simulator's trace.
bool is_trace(std::string_view head);

/// Tells the format from the content, unless the user has given a mapping for it. Fails with what
/// the input is instead. Its `head` has been read.
const TraceFormat& recognise_format(const TextInput& input, const std::optional<Path>& mapping);

const TraceFormat& format_named(std::string_view reader);

}  // namespace cycleprof
