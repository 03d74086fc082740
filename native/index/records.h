#pragma once

#include <memory>
#include <span>

#include "index/block.h"
#include "index/index_file.h"
#include "index/index_writer.h"
#include "index/metadata.h"

namespace cycleprof {

/// The primary part of an index: all that the trace said, with nothing derived from it.
class Records {
public:
    explicit Records(File file);

    [[nodiscard]] const IndexFile& file() const { return file_; }
    [[nodiscard]] const TraceInfo& trace() const { return trace_; }
    [[nodiscard]] const Origin& origin() const { return origin_; }
    [[nodiscard]] std::span<const StaticOp> ops() const { return ops_; }
    [[nodiscard]] std::span<const BlockEntry> blocks() const { return blocks_; }

    /// Decodes a block's records, and the stages and values that `parts` asks for.
    void read(size_t number, unsigned parts, Block& block) const;

    /// Copies all but the origin into a new index.
    void copy_to(IndexWriter& writer) const;

private:
    IndexFile file_;
    TraceInfo trace_;
    Origin origin_;
    std::span<const StaticOp> ops_;
    std::span<const BlockEntry> blocks_;
};

}  // namespace cycleprof
