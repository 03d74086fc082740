#pragma once

#include "readers/readers.h"

namespace cycleprof::mapped {

/// Reads the Kanata log of any core but Onikiri's, by the user's mapping or else by one that suits
/// its first lines.
TraceInfo read_kanata(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                      Progress& progress);

}  // namespace cycleprof::mapped
