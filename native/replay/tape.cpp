#include "replay/tape.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace cycleprof {

Tape::Tape(const Index& index) : index_(index) {
    const std::optional<ReplayInfo>& replay = index.analysis().replay;
    if (!replay) fail("A replay needs the program's ELF file.");
    thread_ = replay->thread;
    begin_ = {replay->first_record};
    last_ = {replay->last_record};
    for (OpId op = 0; op < index.ops().size(); ++op)
        if (index.ops()[op].thread == thread_ && index.ops()[op].micro_op == 0)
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

bool Tape::starts_instruction(RecordIndex index) {
    const Record found = record(index);
    return is_ours(found) && op_of(found).micro_op == 0;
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
    constexpr u64 instruction_size = 4;
    return op_of(record(position)).pc + (position > last_ ? instruction_size : 0);
}

}  // namespace cycleprof
