#pragma once

#include <span>

#include "index/block.h"
#include "index/columns.h"

namespace cycleprof {

/// The flags and marks that the records of `op` mostly have, and that are therefore not stored.
inline u8 usual_bits(const StaticOp& op) {
    return static_cast<u8>((op.access != Access::none || op.op_class == OpClass::prefetch
                                ? Execution::has_address
                                : 0) |
                           (op.access == Access::load ? Timing::has_latency : 0));
}

// Each encoder adds to `columns`. Each decoder fills its part of a block that has as many records
// as were encoded; all but the first need the execution. `usual` has the `usual_bits` of each op.

void encode_execution(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns);
void decode_execution(PackedColumns& columns, std::span<const u8> usual, size_t thread_count,
                      Block& block);

void encode_values(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns);
void decode_values(PackedColumns& columns, std::span<const StaticOp> ops, Block& block);

/// With the stages and the flushed ops.
void encode_timing(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns);
void decode_timing(PackedColumns& columns, std::span<const u8> usual, Block& block);
void decode_stages(PackedColumns& columns, Block& block);
void decode_flushed_ops(PackedColumns& columns, std::span<const StaticOp> ops, Block& block);

}  // namespace cycleprof
