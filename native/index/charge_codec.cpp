#include "index/charge_codec.h"

#include <algorithm>
#include <utility>

#include "index/charge_reader.h"

namespace cycleprof {
namespace {

using enum ChargeReader::Column;
constexpr auto even_shares = ChargeReader::even_shares;

u64 pack_share(u32 share) {
    for (size_t sharers = 0; sharers < even_shares.size(); ++sharers)
        if (even_shares[sharers] == share) return sharers;
    return even_shares.size() + share;
}

void encode_charge(const Charge& charge, ColumnSet& columns) {
    columns[share_column].put(pack_share(charge.share));
    u64 present = charge.caused != 0 ? ChargeReader::caused_bit : 0;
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
    block.transfers.resize(block.size());
    ChargeReader reader(columns, ops.size(), object_count);
    for (size_t at = 0; at < block.size(); ++at) {
        reader.next(block.charges[at]);
        reader.next(ops[block.records[at].op], block.records[at], block.touches[at]);
        block.transfers[at] = reader.transfer_at(at);
    }
}

}  // namespace cycleprof
