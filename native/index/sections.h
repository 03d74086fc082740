// Every section of an index. Raising the version of a derived one makes older indexes rebuild it.
#pragma once

#include "index/catalog.h"
#include "index/checkpoints.h"
#include "index/costs.h"
#include "index/format.h"
#include "trace/static_op.h"

namespace cycleprof::sections {

// Primary: what the trace and the simulator's files said. Nothing can rebuild these.
inline constexpr Section<char> trace{"trace", 2};
inline constexpr Section<char> origin{"origin", 1};
inline constexpr Section<char> machine_description{"machine_description", 1, true};
inline constexpr Section<char> machine_statistics{"machine_statistics", 1, true};
inline constexpr Section<StaticOp> ops{"ops", 3, true};
inline constexpr Section<ExecutionEntry> execution{"execution", 1};
inline constexpr Section<TimingEntry> timing{"timing", 1};
// These two may be absent.
inline constexpr Section<InterludeEntry> interludes{"interludes", 1};
inline constexpr Section<u64> op_counts{"op_counts", 1, true};

/// Of the sections that hold costs, which a new figure or cause thus outdates by itself.
inline constexpr u32 costs_version = sizeof(Cost);

// Derived from the primary sections and the ELF. `analysis` vouches for all of them.
inline constexpr Section<char> analysis{"analysis", 3};
inline constexpr Section<StaticOp> module_ops{"module_ops", 1, true};
inline constexpr Section<OpId> op_numbers{"op_numbers", 1, true};
inline constexpr Section<Extent> decoded_values{"decoded_values", 1};
inline constexpr Section<Extent> charges{"charges", 2};
inline constexpr Section<Extent> filters{"filters", 1};
inline constexpr Section<char> op_costs{"op_costs", costs_version, true};
inline constexpr Section<Cost> thread_costs{"thread_costs", costs_version, true};
inline constexpr Section<AccessTotal> access_costs{"access_costs", costs_version, true};
inline constexpr Section<Blame> blames{"blames", 2, true};
inline constexpr Section<char> texts{"texts", 1};
inline constexpr Section<SourceFile> files{"files", 1};
inline constexpr Section<Place> places{"places", 1};
inline constexpr Section<Routine> routines{"routines", 1};
inline constexpr Section<Function> functions{"functions", 2};
inline constexpr Section<OpOrigin> op_origins{"op_origins", 2, true};
inline constexpr Section<Object> objects{"objects", 2};
inline constexpr Section<Extent> heap_events{"heap_events", 1};
inline constexpr Section<Extent> registers{"registers", 1};
inline constexpr Section<CheckpointChunk> checkpoints{"checkpoints", 1};
inline constexpr Section<MemoryReset> memory_resets{"memory_resets", 1};

}  // namespace cycleprof::sections
