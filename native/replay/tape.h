#pragma once

#include <array>
#include <map>
#include <memory>

#include "index/index.h"

namespace cycleprof {

/// One thread's records, by position. A position is the record that runs next, and always the first
/// micro-op of an instruction; or it is `end()`.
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
    [[nodiscard]] bool is_ours(const Record& record) const {
        return op_of(record).thread == thread_;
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
    /// The position of the instruction that a record of ours is part of.
    RecordIndex start_of(RecordIndex index) { return previous(index + 1); }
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

    bool starts_instruction(RecordIndex index);

    const Index& index_;
    size_t thread_;
    RecordIndex begin_;
    RecordIndex end_;
    RecordIndex last_;  ///< Our last record.
    std::multimap<Address, OpId> ops_by_pc_;
    std::array<Cached, 12> cache_;
    u64 uses_ = 0;
};

}  // namespace cycleprof
