#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace cycleprof {

/// Creates or empties a file, and opens it to append.
File create_file(const Path& path);

void write_file(const Path& path, std::string_view text);

/// Up to the last `most` bytes of a file. Empty if there is no such file.
std::string read_end(const Path& path, u64 most);

/// Makes a named pipe and opens both its ends, so that neither a writer nor a reader waits for
/// the other, and no reader sees its end before this is closed.
File create_pipe(const Path& path);

}  // namespace cycleprof
