// Logs with a line for each retired instruction. docs/cores.md has their grammars.
#pragma once

#include "readers/readers.h"

namespace cycleprof::commits {

/// Whether text that starts with `head` is a log of Spike's, CVA6's or Ibex's, or Tarmac.
bool is_log(std::string_view head);

/// Whether that mapping file is for such a log, and not for a Kanata one.
bool is_mapping(const Path& path);

TraceInfo read_log(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                   Progress& progress);

}  // namespace cycleprof::commits
