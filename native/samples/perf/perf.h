// Reads the samples of Linux's perf into the primary sections of an index.
#pragma once

#include "index/index_writer.h"
#include "input/text_input.h"

namespace cycleprof::perf {

bool is_data(std::string_view head);
/// Whether it is what `perf script` prints.
bool is_script(std::string_view head);

/// `perf record --threads` writes a folder, which starts with this file. Any other path is its own.
Path main_file_of(const Path& path);

/// Runs perf on a perf.data.
void read_data(const Path& path, IndexWriter& writer, Progress& progress);

/// `written_ns` is the time of its file, or 0.
void read_script(TextInput& input, i64 written_ns, IndexWriter& writer, Progress& progress);

}  // namespace cycleprof::perf
