// Ties samples to the ELF files that they fell in. The result is an index with no records: its ops
// are the sampled places, and its catalog names them, so that all look-ups work as for a trace.
#pragma once

#include "base/progress.h"
#include "program/program.h"
#include "samples/tables.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// What the index calls a file of the recording that it has no ELF of.
Module module_without_elf(const SampleTables& tables, u32 file);
/// What it says of any recording, whatever files are at hand.
TraceInfo describe_samples(const SampleTables& tables);

namespace sections {

inline constexpr Section<u32> site_ops{"site_ops", 1};
/// The same, or the op before if that took the time. An older index has none.
inline constexpr Section<u32> unskidded_ops{"unskidded_ops", 1};
/// What to call each op: its address in its ELF file, or without one in its process.
inline constexpr Section<u64> op_addresses{"op_addresses", 1};
inline constexpr Section<Extent> sample_objects{"sample_objects", 1};
}  // namespace sections

/// Writes the derived sections. Fails if `program` or one of `others` is not among the files that
/// ran. With no `program`, it is the one that was started, if that is still there.
void link_samples(const SampleTables& tables, const Program* program,
                  std::span<const Program* const> others, const Path& sysroot, IndexWriter& writer,
                  Progress& progress);

}  // namespace cycleprof
