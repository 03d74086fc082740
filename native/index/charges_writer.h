#pragma once

#include "index/heap_events.h"
#include "index/index_writer.h"
#include "index/totals.h"

namespace cycleprof {

/// Writes what has been derived for each record, a block at a time, and then its totals.
class ChargesWriter {
public:
    struct Encoded {
        std::string charges;
        std::string filter;
    };

    ChargesWriter(std::span<const StaticOp> ops, size_t thread_count, IndexWriter& writer)
        : ops_(ops), writer_(writer), totals_(ops, thread_count) {}

    /// These two take the blocks in order. The first does not use the index's writer.
    Encoded encode(const Block& block);
    void append(const Encoded& block, std::string_view heap_events);

    /// `counts` are as for `TotalsBuilder::totals`.
    void finish(std::span<const u64> counts);

    /// Each once, whatever its weight.
    [[nodiscard]] u64 timed_instructions() const { return timed_instructions_; }

private:
    std::span<const StaticOp> ops_;
    IndexWriter& writer_;
    TotalsBuilder totals_;
    u64 timed_instructions_ = 0;
    ColumnSet columns_;
    std::vector<Extent> charges_;
    std::vector<Extent> filters_;
    std::vector<Extent> heap_events_;
};

}  // namespace cycleprof
