#pragma once

#include <vector>

#include "base/file.h"

namespace cycleprof {

/// Where the index of `trace` may be, best first: in `$CYCLEPROF_INDEX_DIR` if that is set, else
/// beside the trace and in the user's cache.
std::vector<Path> index_locations(const Path& trace);

/// The first of `locations` whose folder can be written to, after creating it if need be.
Path first_writable(const std::vector<Path>& locations);

/// Changes when the file's size, time or sampled content does. Never 0.
u64 fingerprint(const File& file);

/// Where to write an index that is to be at `path`. Fails if another kind of file would be lost.
Path replaceable(const Path& path);

bool is_there(const Path& path);
/// Root may write anything, but takes what has no write permission for read-only too.
bool is_writable(const Path& path);

}  // namespace cycleprof
