#pragma once

#include <vector>

#include "base/progress.h"
#include "index/index_writer.h"
#include "index/records.h"
#include "program/program.h"

namespace cycleprof {

/// Streams over `records` and writes every derived section. `origin` stands in for their own.
/// With no `program`, costs are by address alone. `others` are for the threads that did not run it.
/// Fails, before it writes anything, if no thread ran one of them. `writer` must hold `records`.
void analyse(const Records& records, const Origin& origin, const Program* program,
             std::span<const Program* const> others, IndexWriter& writer, Progress& progress);

}  // namespace cycleprof
