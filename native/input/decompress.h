#pragma once

#include <memory>

#include "input/byte_source.h"

namespace cycleprof {

/// Decompresses `file` if its content is gzip, zstd or xz; null if it is none of them.
/// Concatenated members read as one stream. `file` must outlive the result.
std::unique_ptr<ByteSource> open_decompressor(FileSource& file);

}  // namespace cycleprof
