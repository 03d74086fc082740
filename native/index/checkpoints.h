// What a replay starts from: the registers before each block, and memory before each epoch.
//
// Checkpoint e, from 1, is memory after e epochs. It holds only the lines that changed in the last
// `epochs_in_checkpoint(e)` of them, which is the largest power of 16 that divides e. So a line's
// latest contents are in checkpoint e, or e less that span, and so on: a few dozen looks at most,
// while no change is stored more than a few times.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "index/format.h"
#include "state/registers.h"
#include "trace/memory.h"

namespace cycleprof {

inline constexpr size_t blocks_per_epoch = 8;
inline constexpr u64 checkpoint_radix = 16;
inline constexpr size_t lines_per_chunk = 256;

constexpr u64 epochs_in_checkpoint(u64 number) {
    u64 span = 1;
    while (number % (span * checkpoint_radix) == 0) span *= checkpoint_radix;
    return span;
}

/// Some lines of one checkpoint. The table of these ascends by checkpoint and then by line.
struct CheckpointChunk {
    u64 checkpoint = 0;
    u64 first_line = 0;
    u64 last_line = 0;
    Extent extent;
};

struct NumberedLine {
    u64 number = 0;
    MemoryLine line;
};

/// The lines ascend.
std::string encode_lines(std::span<const NumberedLine> lines);
std::vector<NumberedLine> decode_lines(std::string_view bytes);

std::string encode_registers(const Registers& registers);
Registers decode_registers(std::string_view bytes);

}  // namespace cycleprof
