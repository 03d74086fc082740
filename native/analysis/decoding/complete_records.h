#pragma once

#include <span>

#include "base/progress.h"
#include "index/records.h"
#include "program/program.h"

namespace cycleprof {

/// Writes the sections `decoded_ops` and `decoded_values`, which give a raw trace what Onikiri's
/// has by itself: each op's registers, and their values as far as they can be known. `programs` are
/// by thread, and null where the program is unknown.
void complete_records(const Records& records, std::span<const Program* const> programs,
                      IndexWriter& writer, Progress& progress);

}  // namespace cycleprof
