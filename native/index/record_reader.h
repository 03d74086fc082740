#pragma once

#include "index/columns.h"
#include "trace/record.h"

namespace cycleprof {

/// Decodes a block's records one at a time, without their stages and values.
class RecordReader {
public:
    enum Column : u8 {
        op_column,
        flags_column,
        commit_column,
        address_column,
        latency_column,
        column_count
    };

    RecordReader(PackedColumns& columns, size_t op_count)
        : ops_(columns.open(op_column)),
          flags_(columns.open(flags_column)),
          commits_(columns.open(commit_column)),
          addresses_(columns.open(address_column)),
          latencies_(columns.open(latency_column)),
          op_count_(op_count) {}

    [[gnu::always_inline]] Record next() {
        op_ = ops_.get_difference(op_ + 1);
        if (op_ >= op_count_) fail_on_bad_column();
        commit_ = commits_.get_difference(commit_);
        const u64 marks = flags_.get();
        Record record{.commit = {static_cast<i64>(commit_)},
                      .address = {},
                      .op = static_cast<OpId>(op_),
                      .flags = static_cast<u8>(marks),
                      .supplier = static_cast<Supplier>(marks >> 8)};
        if (record.is(Record::has_address))
            record.address.value = last_address_[op_] =
                addresses_.get_difference(last_address_[op_]);
        if (record.is(Record::has_latency)) record.latency = latencies_.get_u32();
        return record;
    }

private:
    ColumnReader ops_;
    ColumnReader flags_;
    ColumnReader commits_;
    ColumnReader addresses_;
    ColumnReader latencies_;
    size_t op_count_;
    u64 op_ = 0;
    u64 commit_ = 0;
    LastOfOp last_address_;
};

}  // namespace cycleprof
