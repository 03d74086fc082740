#pragma once

#include "base/progress.h"
#include "index/index.h"
#include "index/index_writer.h"

namespace cycleprof {

/// Adds the section of digests to the index that `writer` has sealed as `index`. It is empty for a
/// run so short that a scan is as quick.
void write_digests(const Index& index, IndexWriter& writer, Progress& progress);

bool has_digests(const Records& records);

}  // namespace cycleprof
