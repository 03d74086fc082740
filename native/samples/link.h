// Ties samples to the ELF files that they fell in. The result is an index with no records: its ops
// are the sampled places, and its catalog names them, so that all look-ups work as for a trace.
#pragma once

#include "base/progress.h"
#include "program/program.h"
#include "samples/tables.h"

namespace cycleprof {

/// A module's part of the catalog's addresses, which start at `image_base` of its position.
/// The first is the user's program, so that its addresses are its file's own.
struct Image {
    Text path;         ///< In the catalog's texts. Of the ELF file that was used, if any.
    u64 identity = 0;  ///< Of that file.
    u64 module = no_id;
};

inline constexpr unsigned image_bits = 48;
constexpr u64 image_base(u64 image) { return image << image_bits; }
constexpr u32 image_of(Address address) { return static_cast<u32>(address.value >> image_bits); }

namespace sections {
inline constexpr Section<Image> sample_images{"sample_images", 1};
inline constexpr Section<u32> site_ops{"site_ops", 1};
/// What to call each op: its address in its ELF file, or without one in its process.
inline constexpr Section<u64> op_addresses{"op_addresses", 1};
inline constexpr Section<Extent> sample_objects{"sample_objects", 1};
}  // namespace sections

/// Writes the derived sections. Fails if `program` or one of `others` is not among the files that
/// ran. With no `program`, it is the one that was started, if that is still there.
void link_samples(const SampleTables& tables, const Program* program,
                  std::span<const Program* const> others, IndexWriter& writer, Progress& progress);

}  // namespace cycleprof
