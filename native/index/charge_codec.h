#pragma once

#include <span>
#include <string>

#include "index/columns.h"
#include "index/record_batch.h"

namespace cycleprof {

/// Encodes the charges, outcomes and transfers of `block`. `columns` is scratch space.
std::string encode_charges(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns);

/// Fills the charges, outcomes and transfers of a block whose records are decoded.
void decode_charges(std::string_view bytes, std::span<const StaticOp> ops, size_t object_count,
                    Block& block);
void decode_charges(std::string_view bytes, std::span<const StaticOp> ops, size_t object_count,
                    RecordBatch& batch);

}  // namespace cycleprof
