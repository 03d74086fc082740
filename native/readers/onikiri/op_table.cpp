#include "readers/onikiri/op_table.h"

#include "base/checksum.h"
#include "readers/onikiri/op_text.h"

namespace cycleprof::onikiri {

const OpTable::Entry* OpTable::find_or_add(std::string_view label, std::string_view op_class,
                                           u16 thread, u8 micro_op) {
    u64 hash = checksum(label) + pair_key(thread, micro_op);
    // Two ops with one hash take consecutive keys.
    for (auto found = by_hash_.find(hash); found != by_hash_.end(); found = by_hash_.find(++hash)) {
        const Entry& entry = entries_[found->second];
        if (entry.label == label && entry.op.thread == thread && entry.op.micro_op == micro_op)
            return &entry;
    }
    std::optional<StaticOp> op = parse_label(label, op_class);
    if (!op) return nullptr;
    op->thread = thread;
    op->micro_op = micro_op;
    sink_.define(*op);
    const auto id = static_cast<OpId>(entries_.size());
    by_hash_.emplace(hash, id);
    return &entries_.emplace_back(Entry{id, *op, scratch_values(*op), std::string(label)});
}

}  // namespace cycleprof::onikiri
