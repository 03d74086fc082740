#pragma once

#include <vector>

#include "index/block.h"
#include "index/columns.h"
#include "index/index_writer.h"

namespace cycleprof {

/// Writes a reader's records into an index, a block at a time.
class RecordWriter final : public RecordSink {
public:
    explicit RecordWriter(IndexWriter& writer) : writer_(writer) {}

    void define(const StaticOp& op) override { ops_.push_back(op); }
    void widen_access(OpId op, u8 size) override { ops_[op].access_size = size; }
    void append(const Record& record, const Stages& stages, const Values& values) override;

    /// Writes the last block, and the sections `ops` and `blocks`.
    void finish();

private:
    void write_block();

    IndexWriter& writer_;
    std::vector<StaticOp> ops_;
    std::vector<BlockEntry> directory_;
    Block block_;
    ColumnSet columns_;
};

}  // namespace cycleprof
