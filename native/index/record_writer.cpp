#include "index/record_writer.h"

#include <algorithm>

#include "index/record_codec.h"
#include "index/sections.h"

namespace cycleprof {

void RecordWriter::append(const Record& record, const Stages& stages, const Values& values) {
    block_.records.push_back(record);
    block_.stages.push_back(stages);
    block_.values.push_back(values);
    if (block_.size() == records_per_block) write_block();
}

void RecordWriter::write_block() {
    BlockEntry entry{.first = block_.first,
                     .count = block_.size(),
                     .first_commit = {std::numeric_limits<i64>::max()},
                     .last_commit = unknown_cycle,
                     .extent = writer_.append(encode_records(block_, ops_, columns_))};
    for (const Record& record : block_.records) {
        if (record.is(Record::warm_up)) continue;
        entry.first_commit = std::min(entry.first_commit, record.commit);
        entry.last_commit = std::max(entry.last_commit, record.commit);
    }
    directory_.push_back(entry);
    block_.first = entry.first + entry.count;
    block_.records.clear();
    block_.stages.clear();
    block_.values.clear();
}

void RecordWriter::finish() {
    if (block_.size() != 0) write_block();
    writer_.write(sections::ops, ops_);
    writer_.write(sections::blocks, directory_);
}

}  // namespace cycleprof
