#pragma once

#include <vector>

#include "analysis/modules/place_modules.h"
#include "base/progress.h"
#include "index/index_writer.h"
#include "index/records.h"

namespace cycleprof {

/// Streams over `records` and writes every derived section. `origin` stands in for their own.
/// The first of `given` is the user's program; with none, costs are by address alone. Fails, before
/// it writes anything, if no thread ran one of them. `writer` must hold `records`.
void analyse(const Records& records, const Origin& origin, std::span<const GivenFile> given,
             IndexWriter& writer, Progress& progress);

/// Fills in what `info` says of the user's program.
void describe_program(const Program& program, AnalysisInfo& info);

}  // namespace cycleprof
