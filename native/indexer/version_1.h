// Reads the first released format of the index, and writes what it holds in today's.
//
// That format had one extent for a block's execution and timing, gave each op to one thread, and
// knew no modules. What is derived is converted and not worked out again: the ELF may be gone.
#pragma once

#include "base/progress.h"
#include "index/records.h"

namespace cycleprof::version_1 {

inline bool is_format_of(const IndexFile& file) { return file.version() == 1; }

inline constexpr Section<char> analysis_section{"analysis", 2};

/// Writes all but the origin and the digests. Derived sections that are damaged are left out.
void convert(const IndexFile& old, IndexWriter& writer, Progress& progress);

}  // namespace cycleprof::version_1
