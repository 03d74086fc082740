#pragma once

#include <bit>

#include "index/block.h"
#include "index/columns.h"

namespace cycleprof {

/// Decodes what the analysis derived for a block, one record at a time.
class ChargeReader {
public:
    enum Column : u8 {
        share_column,
        present_column,  // A bit for each cause that has cycles, then one for `caused`.
        cycles_column,
        culprit_column,
        outcome_column,
        object_column,
        base_column,
        eviction_column,
        transfer_column,  // Their count, then for each its distance from the last, and itself.
    };

    static constexpr u64 caused_bit = u64{1} << cause_count;

    /// Nearly every share is 1/n of a cycle for a small n, which is then stored in its place.
    static constexpr auto even_shares = [] {
        std::array<u32, 17> shares{};
        for (u32 sharers = 1; sharers < shares.size(); ++sharers)
            shares[sharers] = ticks_per_cycle / sharers;
        return shares;
    }();

    ChargeReader(PackedColumns& columns, size_t op_count, size_t object_count)
        : shares_(columns.open(share_column)),
          presents_(columns.open(present_column)),
          cycles_(columns.open(cycles_column)),
          culprits_(columns.open(culprit_column)),
          outcomes_(columns.open(outcome_column)),
          objects_(columns.open(object_column)),
          bases_(columns.open(base_column)),
          evictions_(columns.open(eviction_column)),
          transfers_(columns.open(transfer_column)),
          op_count_(op_count),
          object_count_(object_count),
          transfers_left_(transfers_.get()) {
        find_transfer(0);
    }

    [[gnu::always_inline]] void next(Charge& charge) {
        const u64 share = shares_.get();
        const u64 present = presents_.get();
        charge = {};
        charge.share = share < even_shares.size() ? even_shares[share]
                                                  : static_cast<u32>(share - even_shares.size());
        if (present == 0) return;
        if ((present & caused_bit) != 0) charge.caused = cycles_.get_u32();
        for (u64 causes = present & (caused_bit - 1); causes != 0; causes &= causes - 1)
            charge.stall += charge.causes.cycles[static_cast<size_t>(std::countr_zero(causes))] =
                cycles_.get_u32();
        if (charge.causes[Cause::memory] != 0) {
            charge.blamed_load = required_id(culprits_, op_count_);
            charge.blamed_object = required_id(culprits_, object_count_);
        }
        if (charge.causes[Cause::branch] != 0) charge.own_redirect = cycles_.get_u32();
        if (charge.causes[Cause::branch] != charge.own_redirect)
            charge.blamed_branch = required_id(culprits_, op_count_);
    }

    [[gnu::always_inline]] void next(const StaticOp& op, const Record& record, Touch& touch) {
        touch = {};
        if (op.access == Access::none) return;
        const u64 outcome = outcomes_.get();
        if (outcome >> 1 >= fill_kind_count) fail_on_bad_column();
        touch.missed = (outcome & 1) != 0;
        touch.fill = static_cast<Fill>(outcome >> 1);
        touch.object = required_id(objects_, object_count_);
        last_base_[record.op] = bases_.get_difference(last_base_[record.op]);
        touch.offset = record.address.value - last_base_[record.op];
        if (touch.fill == Fill::none) return;
        touch.evicted = evictions_.get_id(object_count_);
        touch.evicted_by = evictions_.get_id(object_count_);
    }

    /// Call it for each position in turn, or for none.
    Transfer transfer_at(u64 at) {
        if (at != next_transfer_) return {};
        const u32 packed = transfers_.get_u32();
        find_transfer(at);
        return {packed >> 2, packed >> 1 & 1, packed & 1};
    }

private:
    static u32 required_id(ColumnReader& reader, size_t limit) {
        const u32 id = reader.get_id(limit);
        if (id == no_id) fail_on_bad_column();
        return id;
    }

    void find_transfer(u64 last) {
        next_transfer_ = transfers_left_ == 0 ? ~u64{0} : last + transfers_.get();
        transfers_left_ -= transfers_left_ == 0 ? 0 : 1;
    }

    ColumnReader shares_;
    ColumnReader presents_;
    ColumnReader cycles_;
    ColumnReader culprits_;
    ColumnReader outcomes_;
    ColumnReader objects_;
    ColumnReader bases_;
    ColumnReader evictions_;
    ColumnReader transfers_;
    size_t op_count_;
    size_t object_count_;
    u64 transfers_left_;
    u64 next_transfer_ = 0;
    LastOfOp last_base_;
};

}  // namespace cycleprof
