#include "replay/tape.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace cycleprof {

Tape::Tape(const Index& index) : index_(index) {
    const std::optional<ReplayInfo>& replay = index.analysis().replay;
    if (!replay) fail("A replay needs the program's ELF file.");
    member_of_thread_.assign(index.trace().threads.size(), no_id);
    for (u32 member = 0; member < members().size(); ++member)
        member_of_thread_[members()[member].thread] = member;
    begin_ = {replay->first_record};
    last_ = {replay->last_record};
    for (OpId op = 0; op < index.ops().size(); ++op)
        if (index.is_own(index.ops()[op].module) && index.ops()[op].micro_op == 0)
            ops_by_pc_.emplace(index.ops()[op].pc, op);
    // Where a last branch went is unknown, so the tape then ends before it.
    end_ = last_ + 1;
    if (op_of(record(last_)).flow != Flow::next) end_ = start_of(last_);
}

std::shared_ptr<const Block> Tape::block(size_t number, unsigned parts) {
    auto* entry = std::ranges::find_if(
        cache_, [&](const Cached& it) { return it.block && it.number == number; });
    if (entry == cache_.end() || (entry->parts & parts) != parts) {
        if (entry == cache_.end()) {
            entry = std::ranges::min_element(cache_, {}, &Cached::last_use);
        } else {
            parts |= entry->parts;
        }
        std::shared_ptr<Block> block = std::exchange(entry->block, nullptr);
        if (block.use_count() != 1) block = std::make_shared<Block>();
        index_.read(number, parts, *block);
        *entry = {number, parts, 0, block};
    }
    entry->last_use = ++uses_;
    return entry->block;
}

std::vector<OpId> Tape::ops_at(Address pc) const {
    std::vector<OpId> ops;
    for (auto [at, end] = ops_by_pc_.equal_range(pc); at != end; ++at) ops.push_back(at->second);
    return ops;
}

Record Tape::record(RecordIndex index) {
    index = std::min(index, last_);
    return block(block_of(index), 0)->records[offset_of(index)];
}

bool Tape::starts_instruction(RecordIndex index, u32 member) {
    const Record found = record(index);
    return is_ours(found) && op_of(found).micro_op == 0 &&
           (member == no_id || member_of(found) == member);
}

RecordIndex Tape::next(RecordIndex position) {
    do ++position.value;
    while (position < end_ && !starts_instruction(position));
    return std::min(position, end_);
}

RecordIndex Tape::previous(RecordIndex position) {
    while (position > begin_ && !starts_instruction(position = position - 1)) {
    }
    return position;
}

RecordIndex Tape::upcoming(u32 member, RecordIndex position) {
    const RecordIndex limit = std::min(end_, {members()[member].last_record + 1});
    position = std::max(position, {members()[member].first_record});
    while (position < limit && !starts_instruction(position, member)) ++position.value;
    return position < limit ? position : end_;
}

RecordIndex Tape::latest(u32 member, RecordIndex position) {
    const RecordIndex first{members()[member].first_record};
    for (RecordIndex at = std::min(position, {members()[member].last_record + 1}); at > first;) {
        --at.value;
        if (starts_instruction(at, member) || at == first) return at;
    }
    return position;
}

RecordIndex Tape::after(RecordIndex position) {
    if (members().size() == 1 || position >= end_) return next(position);
    // Other threads may commit between an instruction's micro-ops, but not for long.
    constexpr u64 widest_spread = 256;
    const u32 member = member_at(position);
    RecordIndex last = position;
    for (RecordIndex at = position + 1;
         at < std::min(end_, last + widest_spread) && !starts_instruction(at, member); ++at.value)
        if (member_at(at) == member) last = at;
    return next(last);
}

RecordIndex Tape::at_cycle(Cycle cycle) {
    const std::span<const BlockEntry> blocks = index_.records().blocks();
    const auto first =
        std::ranges::find_if(blocks, [&](const BlockEntry& it) { return it.last_commit >= cycle; });
    if (first == blocks.end()) return end_;
    RecordIndex position = first->first <= begin_ ? begin_ : next(first->first - 1);
    while (position < end_ &&
           (record(position).is(Record::warm_up) || record(position).commit < cycle))
        position = next(position);
    return position;
}

Address Tape::pc(RecordIndex position) {
    constexpr u64 usual_length = 4;
    const StaticOp& op = op_of(record(position));
    return op.pc + (position <= last_ ? 0 : op.length == 0 ? usual_length : op.length);
}

}  // namespace cycleprof
