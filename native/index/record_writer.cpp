#include "index/record_writer.h"

#include <algorithm>

#include "index/interlude_codec.h"
#include "index/record_codec.h"
#include "index/sections.h"

namespace cycleprof {

TimingEntry write_timing(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns,
                         IndexWriter& writer) {
    encode_timing(block, ops, columns);
    TimingEntry entry{.first_commit = {std::numeric_limits<i64>::max()},
                      .last_commit = unknown_cycle,
                      .extent = writer.append(columns.pack())};
    for (const Record& record : block.records) {
        if (record.is(Record::warm_up)) continue;
        entry.first_commit = std::min(entry.first_commit, record.commit);
        entry.last_commit = std::max(entry.last_commit, record.commit);
    }
    return entry;
}

void RecordWriter::define(const StaticOp& op) {
    std::unique_lock lock(writing_, std::defer_lock);
    if (ops_.size() == ops_.capacity()) {
        lock.lock();
        write_full_block();
    }
    ops_.push_back(op);
}

void RecordWriter::append(const Record& record, const Stages& stages, const Values& values) {
    block_.records.push_back(record);
    block_.stages.push_back(stages);
    block_.values.push_back(values);
    if (block_.size() == records_per_block) hand_over();
}

void RecordWriter::hand_over() {
    const std::scoped_lock lock(writing_);
    write_full_block();
    std::swap(block_, full_block_);
    block_.first = full_block_.first + full_block_.size();
    ops_of_full_block_ = ops_;
    has_full_block_ = true;
}

void RecordWriter::catch_up() {
    if (!has_full_block_.exchange(false)) return;
    const std::scoped_lock lock(writing_);
    write_full_block();
}

void RecordWriter::write_full_block() {
    Block& block = full_block_;
    if (block.size() == 0) return;
    encode_execution(block, ops_of_full_block_, columns_);
    encode_values(block, ops_of_full_block_, columns_);
    executions_.push_back({block.size(), writer_.append(columns_.pack())});
    for (std::span<const Interlude> rest = block.interludes; !rest.empty();)
        interludes_.push_back({timings_.size(), writer_.append(encode_interludes(rest))});
    timings_.push_back(write_timing(block, ops_of_full_block_, columns_, writer_));
    block.interludes.clear();
    block.records.clear();
    block.stages.clear();
    block.values.clear();
    block.flushed.clear();
}

void RecordWriter::finish() {
    hand_over();
    catch_up();
    writer_.write(sections::ops, ops_);
    writer_.write(sections::execution, executions_);
    writer_.write(sections::timing, timings_);
    if (!counts_.empty()) writer_.write(sections::op_counts, counts_);
    if (!interludes_.empty()) writer_.write(sections::interludes, interludes_);
    ops_ = std::vector<StaticOp>();
}

}  // namespace cycleprof
