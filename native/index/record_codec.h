#pragma once

#include <span>
#include <string>

#include "index/block.h"
#include "index/columns.h"

namespace cycleprof {

/// Encodes the records, stages and values of `block`. `columns` is scratch space.
std::string encode_records(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns);

/// Fills `block.records`, and the stages and values if `parts` asks for them.
void decode_records(std::string_view bytes, size_t count, std::span<const StaticOp> ops,
                    unsigned parts, Block& block);

/// Likewise for the values alone, of a block whose records are there.
std::string encode_values_alone(const Block& block, std::span<const StaticOp> ops,
                                ColumnSet& columns);
void decode_values_alone(std::string_view bytes, std::span<const StaticOp> ops, Block& block);

}  // namespace cycleprof
