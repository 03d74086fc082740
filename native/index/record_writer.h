#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "index/block.h"
#include "index/columns.h"
#include "index/index_writer.h"

namespace cycleprof {

TimingEntry write_timing(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns,
                         IndexWriter& writer);

/// Writes a reader's records into an index, a block at a time.
class RecordWriter final : public RecordSink {
public:
    explicit RecordWriter(IndexWriter& writer) : writer_(writer) {}

    void define(const StaticOp& op) override;
    void widen_access(OpId op, u8 size) override { ops_[op].access_size = size; }
    void add_flushed(const FlushedOp& op) override {
        block_.flushed.push_back({static_cast<u32>(block_.size()), op});
    }
    void add_interlude(Interlude&& interlude) override {
        block_.interludes.emplace_back(std::move(interlude)).before =
            static_cast<u32>(block_.size());
    }
    void append(const Record& record, const Stages& stages, const Values& values) override;
    void set_counts(std::span<const u64> by_op) override {
        counts_.assign(by_op.begin(), by_op.end());
    }
    void catch_up() override;

    /// Writes the last block, and the sections that list the ops and the blocks.
    void finish();

private:
    void hand_over();
    void write_full_block();

    IndexWriter& writer_;
    std::vector<StaticOp> ops_;
    std::vector<u64> counts_;
    Block block_;
    std::atomic<bool> has_full_block_ = false;

    std::mutex writing_;  ///< Guards the members below, and keeps `ops_` in its place.
    Block full_block_;
    std::span<const StaticOp> ops_of_full_block_;
    std::vector<ExecutionEntry> executions_;
    std::vector<TimingEntry> timings_;
    std::vector<InterludeEntry> interludes_;
    ColumnSet columns_;
};

}  // namespace cycleprof
