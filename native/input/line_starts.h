#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

/// Finds a chunk's lines, in pieces that stay in the first-level cache while they are read.
class LineStarts {
public:
    static constexpr size_t piece_size = 8192;

    /// `text` is of whole lines, with a chunk's padding.
    explicit LineStarts(std::string_view text) : text_(text) { starts_[0] = 0; }

    /// Moves on to the lines that end in the next piece. False if there is none.
    bool next_piece();

    /// The offset of each of those lines, and then that of the next.
    [[nodiscard]] std::span<const u32> starts() const { return {starts_.data(), count_ + 1}; }

private:
    std::string_view text_;
    size_t done_ = 0;
    size_t count_ = 0;
    std::array<u32, piece_size + 32> starts_;
};

}  // namespace cycleprof
