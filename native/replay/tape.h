#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "index/index.h"

namespace cycleprof {

/// One process's records, by position. A position is the record that runs next, and always the
/// first micro-op of an instruction; or it is `end()`. A member is one of the process's threads.
class Tape {
public:
    /// Fails if the index has no thread to replay.
    explicit Tape(const Index& index);

    [[nodiscard]] const Index& index() const { return index_; }
    [[nodiscard]] RecordIndex begin() const { return begin_; }
    [[nodiscard]] RecordIndex end() const { return end_; }
    [[nodiscard]] const StaticOp& op_of(const Record& record) const {
        return index_.ops()[record.op];
    }
    [[nodiscard]] bool is_ours(const Record& record) const { return member_of(record) != no_id; }
    [[nodiscard]] u32 member_of(const Record& record) const {
        return record.is(Record::glimpsed) ? no_id : member_of(record.thread);
    }
    [[nodiscard]] u32 member_of(u16 thread) const { return member_of_thread_[thread]; }
    u32 member_at(RecordIndex position) { return member_of(record(position)); }
    [[nodiscard]] std::span<const ReplayInfo::Member> members() const {
        return index_.analysis().replay->members;
    }

    /// Those of the first member, and so of the process.
    [[nodiscard]] const ThreadAnalysis& first_thread() const {
        return index_.analysis().threads[index_.analysis().replay->thread];
    }
    /// The ops that start an instruction of ours there.
    [[nodiscard]] std::vector<OpId> ops_at(Address pc) const;

    /// Decoded with at least `parts`.
    std::shared_ptr<const Block> block(size_t number, unsigned parts);
    /// At `end()`, the last record.
    Record record(RecordIndex index);

    /// These stay put at the ends.
    RecordIndex next(RecordIndex position);
    RecordIndex previous(RecordIndex position);
    /// The position once the instruction at `position` has run, with all its micro-ops.
    RecordIndex after(RecordIndex position);
    /// A member's first instruction from `position` on, or `end()`.
    RecordIndex upcoming(u32 member, RecordIndex position);
    /// Its last before `position`, or `position` if it has none.
    RecordIndex latest(u32 member, RecordIndex position);
    /// The position of the instruction that a record of ours is part of.
    RecordIndex start_of(RecordIndex index) {
        return std::min(latest(member_at(index), index + 1), index);
    }
    /// The first instruction that commits in or after `cycle`, or `end()`.
    RecordIndex at_cycle(Cycle cycle);
    [[nodiscard]] Address pc(RecordIndex position);

    static size_t block_of(RecordIndex index) { return index.value / records_per_block; }
    static size_t offset_of(RecordIndex index) { return index.value % records_per_block; }

private:
    struct Cached {
        size_t number = 0;
        unsigned parts = 0;
        u64 last_use = 0;
        std::shared_ptr<Block> block;
    };

    /// Of this member, or of any.
    bool starts_instruction(RecordIndex index, u32 member = no_id);

    const Index& index_;
    std::vector<u32> member_of_thread_;
    RecordIndex begin_;
    RecordIndex end_;
    RecordIndex last_;  ///< Our last record.
    std::multimap<Address, OpId> ops_by_pc_;
    std::array<Cached, 12> cache_;
    u64 uses_ = 0;
};

}  // namespace cycleprof
