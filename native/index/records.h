#pragma once

#include <memory>
#include <span>

#include "index/block.h"
#include "index/index_file.h"
#include "index/index_writer.h"
#include "index/metadata.h"

namespace cycleprof {

/// All that the trace said. If its ops needed decoding, and the index has them decoded, these ops
/// and their values stand in for the trace's own.
class Records {
public:
    explicit Records(File file);

    [[nodiscard]] const IndexFile& file() const { return file_; }
    [[nodiscard]] const TraceInfo& trace() const { return trace_; }
    [[nodiscard]] const Origin& origin() const { return origin_; }
    [[nodiscard]] std::span<const StaticOp> ops() const { return ops_; }
    [[nodiscard]] std::span<const BlockEntry> blocks() const { return blocks_; }

    /// It holds perf's samples, and no records. Its ops are the places that the samples name.
    [[nodiscard]] bool is_sampled() const { return trace_.format == sampled_format; }
    static constexpr std::string_view sampled_format = "perf";

    /// Decodes a block's records, and the stages and values that `parts` asks for.
    void read(size_t number, unsigned parts, Block& block) const;

    /// Copies all that is primary but the origin into a new index.
    void copy_to(IndexWriter& writer) const;

private:
    IndexFile file_;
    TraceInfo trace_;
    Origin origin_;
    std::span<const StaticOp> ops_;
    std::span<const BlockEntry> blocks_;
    std::span<const StaticOp> traced_ops_;
    std::span<const Extent> decoded_values_;
};

}  // namespace cycleprof
