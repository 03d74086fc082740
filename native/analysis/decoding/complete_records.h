#pragma once

#include "analysis/modules/module_ops.h"
#include "index/index_writer.h"

namespace cycleprof {

/// Gives a trace that does not describe its ops what one that does has by itself: the values of
/// each op's registers, as far as they can be known. Returns where each block's are.
std::vector<Extent> complete_records(const Records& records, const ModuleOps& decoded,
                                     const ModuleLayout& layout,
                                     std::span<const ThreadAnalysis> threads, IndexWriter& writer,
                                     Progress& progress);

}  // namespace cycleprof
