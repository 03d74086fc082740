#pragma once

#include <deque>
#include <string>
#include <string_view>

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
        u16 pc_length;  ///< In the label.
        std::string label;
        Entry* next = nullptr;  ///< The one that last followed it.
    };

    explicit OpTable(RecordSink& sink) : sink_(sink) {}

    /// Null if the label is not one of Onikiri's.
    const Entry* find_or_add(std::string_view label, std::string_view op_class, u16 thread,
                             u8 micro_op);

private:
    Entry* look_up(std::string_view label, std::string_view op_class, u16 thread, u8 micro_op);

    RecordSink& sink_;
    std::deque<Entry> entries_;
    IntegerMap<Entry*> by_hash_;
    Entry* last_ = nullptr;
};

}  // namespace cycleprof::onikiri
