#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "trace/record.h"

namespace cycleprof::onikiri {

/// Numbers the distinct ops of a trace, so that each label is parsed once.
class OpTable {
public:
    struct Entry {
        OpId id;
        StaticOp op;
        u8 scratch_values;
        std::string label;
    };

    explicit OpTable(RecordSink& sink) : sink_(sink) {}

    /// Null if the label is not one of Onikiri's. The entry lasts until the next call.
    const Entry* find_or_add(std::string_view label, std::string_view op_class, u16 thread,
                             u8 micro_op);

private:
    RecordSink& sink_;
    std::vector<Entry> entries_;
    IntegerMap<OpId> by_hash_;
};

}  // namespace cycleprof::onikiri
