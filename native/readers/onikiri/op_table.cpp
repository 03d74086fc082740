#include "readers/onikiri/op_table.h"

#include "base/checksum.h"
#include "readers/onikiri/op_text.h"

namespace cycleprof::onikiri {
namespace {

bool is_it(const OpTable::Entry& entry, std::string_view label, u16 thread, u8 micro_op) {
    return entry.label == label && entry.op.module == thread && entry.op.micro_op == micro_op;
}

}  // namespace

const OpTable::Entry* OpTable::find_or_add(std::string_view label, std::string_view op_class,
                                           u16 thread, u8 micro_op) {
    Entry* entry = last_ == nullptr ? nullptr : last_->next;
    if (entry == nullptr || !is_it(*entry, label, thread, micro_op)) {
        entry = look_up(label, op_class, thread, micro_op);
        if (last_ != nullptr) last_->next = entry;
    }
    return last_ = entry;
}

OpTable::Entry* OpTable::look_up(std::string_view label, std::string_view op_class, u16 thread,
                                 u8 micro_op) {
    u64 hash = checksum(label) + pair_key(thread, micro_op);
    // Two ops with one hash take consecutive keys.
    for (auto found = by_hash_.find(hash); found != by_hash_.end(); found = by_hash_.find(++hash))
        if (is_it(*found->second, label, thread, micro_op)) return found->second;
    std::optional<StaticOp> op = parse_label(label, op_class);
    if (!op) return nullptr;
    op->module = thread;
    op->micro_op = micro_op;
    sink_.define(*op);
    entries_.push_back({static_cast<OpId>(entries_.size()), *op, scratch_values(*op),
                        static_cast<u16>(label.find(' ')), std::string(label)});
    return by_hash_[hash] = &entries_.back();
}

}  // namespace cycleprof::onikiri
