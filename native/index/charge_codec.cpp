#include "index/charge_codec.h"

#include <algorithm>
#include <utility>

namespace cycleprof {
namespace {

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

constexpr u64 caused_bit = u64{1} << cause_count;

/// Nearly every share is 1/n of a cycle for a small n, which is then stored in its place.
constexpr auto even_shares = [] {
    std::array<u32, 17> shares{};
    for (u32 sharers = 1; sharers < shares.size(); ++sharers)
        shares[sharers] = ticks_per_cycle / sharers;
    return shares;
}();

u64 pack_share(u32 share) {
    for (size_t sharers = 0; sharers < even_shares.size(); ++sharers)
        if (even_shares[sharers] == share) return sharers;
    return even_shares.size() + share;
}

u32 unpack_share(u64 packed) {
    return packed < even_shares.size() ? even_shares[packed]
                                       : static_cast<u32>(packed - even_shares.size());
}

void encode_charge(const Charge& charge, ColumnSet& columns) {
    columns[share_column].put(pack_share(charge.share));
    u64 present = charge.caused != 0 ? caused_bit : 0;
    if (charge.caused != 0) columns[cycles_column].put(charge.caused);
    for (size_t cause = 0; cause < cause_count && charge.stall != 0; ++cause) {
        if (charge.causes.cycles[cause] == 0) continue;
        present |= u64{1} << cause;
        columns[cycles_column].put(charge.causes.cycles[cause]);
    }
    columns[present_column].put(present);
    if (charge.causes[Cause::memory] != 0) {
        columns[culprit_column].put_id(charge.blamed_load);
        columns[culprit_column].put_id(charge.blamed_object);
    }
    if (charge.causes[Cause::branch] != 0) columns[cycles_column].put(charge.own_redirect);
    if (charge.causes[Cause::branch] != charge.own_redirect)
        columns[culprit_column].put_id(charge.blamed_branch);
}

u32 required_id(ColumnReader& reader, size_t limit) {
    const u32 id = reader.get_id(limit);
    if (id == no_id) fail_on_bad_column();
    return id;
}

void decode_all_charges(PackedColumns& columns, size_t op_count, size_t object_count,
                        Block& block) {
    ColumnReader shares = columns.open(share_column);
    ColumnReader presents = columns.open(present_column);
    ColumnReader cycles = columns.open(cycles_column);
    ColumnReader culprits = columns.open(culprit_column);
    for (Charge& charge : block.charges) {
        charge = {};
        charge.share = unpack_share(shares.get());
        const u64 present = presents.get();
        if (present == 0) continue;
        if ((present & caused_bit) != 0) charge.caused = cycles.get_u32();
        for (size_t cause = 0; cause < cause_count; ++cause)
            if ((present >> cause & 1) != 0)
                charge.stall += charge.causes.cycles[cause] = cycles.get_u32();
        if (charge.causes[Cause::memory] != 0) {
            charge.blamed_load = required_id(culprits, op_count);
            charge.blamed_object = required_id(culprits, object_count);
        }
        if (charge.causes[Cause::branch] != 0) charge.own_redirect = cycles.get_u32();
        if (charge.causes[Cause::branch] != charge.own_redirect)
            charge.blamed_branch = required_id(culprits, op_count);
    }
}

void decode_all_touches(PackedColumns& columns, std::span<const StaticOp> ops, size_t object_count,
                        Block& block) {
    ColumnReader outcomes = columns.open(outcome_column);
    ColumnReader objects = columns.open(object_column);
    ColumnReader bases = columns.open(base_column);
    ColumnReader evictions = columns.open(eviction_column);
    LastOfOp last_base;
    for (size_t at = 0; at < block.size(); ++at) {
        const Record& record = block.records[at];
        Touch& touch = block.touches[at];
        touch = {};
        if (ops[record.op].access == Access::none) continue;
        const u64 outcome = outcomes.get();
        if (outcome >> 1 >= fill_kind_count) fail_on_bad_column();
        touch.missed = (outcome & 1) != 0;
        touch.fill = static_cast<Fill>(outcome >> 1);
        touch.object = required_id(objects, object_count);
        last_base[record.op] = bases.get_difference(last_base[record.op]);
        touch.offset = record.address.value - last_base[record.op];
        if (touch.fill == Fill::none) continue;
        touch.evicted = evictions.get_id(object_count);
        touch.evicted_by = evictions.get_id(object_count);
    }
}

void encode_transfers(std::span<const Transfer> transfers, ColumnWriter& column) {
    column.put(transfers.size() -
               static_cast<size_t>(std::ranges::count_if(transfers, &Transfer::is_none)));
    for (size_t at = 0, last = 0; at < transfers.size(); ++at) {
        const Transfer transfer = transfers[at];
        if (transfer.is_none()) continue;
        column.put(at - std::exchange(last, at));
        column.put(u64{transfer.left} << 2 | u64{transfer.abandoned} << 1 | u64{transfer.entered});
    }
}

void decode_transfers(ColumnReader column, Block& block) {
    block.transfers.assign(block.size(), {});
    for (u64 count = column.get(), at = 0; count > 0; --count) {
        at += column.get();
        if (at >= block.size()) fail_on_bad_column();
        const u32 packed = column.get_u32();
        block.transfers[at] = {packed >> 2, packed >> 1 & 1, packed & 1};
    }
}

}  // namespace

std::string encode_charges(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    encode_transfers(block.transfers, columns[transfer_column]);
    LastOfOp last_base;
    for (size_t at = 0; at < block.size(); ++at) {
        encode_charge(block.charges[at], columns);
        const Record& record = block.records[at];
        if (ops[record.op].access == Access::none) continue;
        const Touch& touch = block.touches[at];
        const u64 base = record.address.value - touch.offset;
        columns[outcome_column].put(static_cast<u64>(touch.fill) << 1 | (touch.missed ? 1 : 0));
        columns[object_column].put_id(touch.object);
        columns[base_column].put_difference(base, last_base[record.op]);
        last_base[record.op] = base;
        if (touch.fill == Fill::none) continue;
        columns[eviction_column].put_id(touch.evicted);
        columns[eviction_column].put_id(touch.evicted_by);
    }
    return columns.pack();
}

void decode_charges(std::string_view bytes, std::span<const StaticOp> ops, size_t object_count,
                    Block& block) {
    PackedColumns columns(bytes);
    block.charges.resize(block.size());
    block.touches.resize(block.size());
    decode_all_charges(columns, ops.size(), object_count, block);
    decode_all_touches(columns, ops, object_count, block);
    decode_transfers(columns.open(transfer_column), block);
}

}  // namespace cycleprof
