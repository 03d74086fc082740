#include "readers/gem5/op_table.h"

#include <algorithm>

#include "readers/gem5/op_text.h"
#include "readers/mnemonics.h"

namespace cycleprof::gem5 {

OpId OpTable::find_or_add(Key key, std::string_view text, std::string_view op_class) {
    key.is_annulled = key.is_annulled && op_class_named(op_class) != OpClass::integer &&
                      op_class_named(op_class) != OpClass::multiply;
    OpId id = last_ == no_id ? no_id : entries_[last_].next;
    if (id == no_id || entries_[id].key != key) id = look_up(key, text, op_class);
    if (last_ != no_id) entries_[last_].next = id;
    return last_ = id;
}

OpId OpTable::look_up(const Key& key, std::string_view text, std::string_view op_class) {
    u64 hash = key.pc.value * 0x10001 + pair_key(key.code_space, key.micro_pc) * 0x9e3779b1;
    // Two ops with one hash take consecutive keys.
    for (auto found = by_hash_.find(hash); found != by_hash_.end(); found = by_hash_.find(++hash)) {
        const Entry& entry = entries_[found->second];
        if (entry.key == key) return found->second;
    }
    StaticOp op = describe_op(text, op_class, key.micro_pc == 0);
    has_guessed_ |= op_class.empty() && !op.has_registers && !is_riscv_disassembly(text);
    if (key.is_annulled) {  // Where its condition fails, an access or a floating-point operation
                            // counts as none.
        op = {.op_class = OpClass::nop,
              .mnemonic_letters = op.mnemonic_letters,
              .is_raw = true,
              .has_registers = true};
    }
    op.pc = key.pc;
    op.module = key.code_space;
    op.micro_op = static_cast<u8>(std::min<u16>(key.micro_pc, 255));
    const bool is_size_stated = op.access_size != 0;
    if (op.access != Access::none && !is_size_stated) op.access_size = 1;
    sink_.define(op);
    entries_.push_back({key, op, is_size_stated});
    return by_hash_[hash] = static_cast<OpId>(entries_.size() - 1);
}

bool OpTable::is_same(OpId one, OpId other) const {
    return entries_[one].key.pc == entries_[other].key.pc &&
           entries_[one].key.micro_pc == entries_[other].key.micro_pc;
}

void OpTable::note_size(OpId id, u8 size) {
    Entry& entry = entries_[id];
    if (entry.is_size_stated || size <= entry.op.access_size) return;
    sink_.widen_access(id, entry.op.access_size = size);
}

std::optional<u16> OpTable::caller_before(Address pc) const {
    for (const Entry& entry : entries_)
        if (entry.op.flow == Flow::system_call && pc - entry.op.pc - 1 < 4) return entry.op.module;
    return std::nullopt;
}

}  // namespace cycleprof::gem5
