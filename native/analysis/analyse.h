#pragma once

#include <vector>

#include "base/progress.h"
#include "index/index_writer.h"
#include "index/records.h"
#include "program/program.h"

namespace cycleprof {

/// Streams over `records` and writes every derived section. `origin` stands in for their own.
/// With no `program`, costs are by address alone. Fails, before it writes anything, if `program`
/// is not what ran.
void analyse(const Records& records, const Origin& origin, const Program* program,
             IndexWriter& writer, Progress& progress);

}  // namespace cycleprof
