#include "index/charge_codec.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/checksum.h"
#include "base/hash.h"
#include "index/positions.h"

namespace cycleprof {
namespace {

// Loops charge the same few things again and again, so a block has a table of its distinct charges,
// which starts with the even shares. The first four columns hold the rest of it.
enum ChargeColumn : u8 {
    share_column,
    present_column,  // A bit for `caused`, and one for each cause that has cycles.
    cycles_column,
    culprit_column,
    fill_column,  // From its lowest bit: `missed`, three for the `Fill`, and the modelled misses.
    object_column,
    base_column,
    eviction_column,
    transfer_column,  // Their count, then for each its distance from the last, and itself.
    // A byte each for every record: its place in the table is 255 * high + low - 1. A low byte of 0
    // stands for the next entry that no record has yet had.
    low_link_column,
    high_link_column,
    weight_column,  // Of each distinct charge. It is empty if all are 1.
};

/// The bits of any causes past the seventh come above it.
constexpr u64 caused_bit = u64{1} << 7;

/// Nearly every share is 1/n of a cycle for a small n, which is then stored in its place.
constexpr auto even_shares = [] {
    std::array<u32, 17> shares{};
    for (u32 sharers = 1; sharers < shares.size(); ++sharers)
        shares[sharers] = ticks_per_cycle / sharers;
    return shares;
}();

u64 pack_share(u32 share) {
    const u32 sharers = share == 0 ? 0 : ticks_per_cycle / share;
    return sharers < even_shares.size() && even_shares[sharers] == share
               ? sharers
               : even_shares.size() + share;
}

struct ChargeHash {
    size_t operator()(const Charge& charge) const {
        static_assert(std::has_unique_object_representations_v<Charge>);
        return checksum({reinterpret_cast<const char*>(&charge), sizeof charge});
    }
};

void encode_charge(const Charge& charge, ColumnSet& columns) {
    columns[share_column].put(pack_share(charge.share));
    u64 causes = 0;
    if (charge.caused != 0) columns[cycles_column].put(charge.caused);
    for (size_t cause = 0; cause < cause_count && charge.stall != 0; ++cause) {
        if (charge.causes.cycles[cause] == 0) continue;
        causes |= u64{1} << cause;
        columns[cycles_column].put(charge.causes.cycles[cause]);
    }
    columns[present_column].put(causes % caused_bit + (charge.caused != 0 ? caused_bit : 0) +
                                causes / caused_bit * 2 * caused_bit);
    if (charge.causes[Cause::memory] != 0) {
        columns[culprit_column].put_id(charge.blamed_load);
        columns[culprit_column].put_id(charge.blamed_object);
    }
    if (charge.causes[Cause::branch] != 0) columns[cycles_column].put(charge.own_redirect);
    if (charge.causes[Cause::branch] != charge.own_redirect)
        columns[culprit_column].put_id(charge.blamed_branch);
}

void encode_stalls(std::span<const Charge> charges, ColumnSet& columns) {
    tsl::robin_map<Charge, u64, ChargeHash> places;
    const bool is_weighted =
        std::ranges::any_of(charges, [](const Charge& it) { return it.weight != 1; });
    for (const Charge& charge : charges) {
        u64 place = pack_share(charge.share);
        bool is_new = false;
        if (place >= even_shares.size() || (charge.stall | charge.caused) != 0 ||
            charge.weight != 1) {
            const auto entry = places.try_emplace(charge, even_shares.size() + places.size());
            place = entry.first->second;
            is_new = entry.second;
        }
        if (is_new) encode_charge(charge, columns);
        if (is_new && is_weighted) columns[weight_column].put(charge.weight);
        columns[low_link_column].put_byte(is_new ? 0 : static_cast<u8>(place % 255 + 1));
        columns[high_link_column].put_byte(is_new ? 0 : static_cast<u8>(place / 255));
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

[[gnu::always_inline]] inline u32 required_id(ColumnReader& reader, size_t limit) {
    const u32 id = reader.get_id(limit);
    if (id == no_id) fail_on_bad_column();
    return id;
}

/// Returns the size of the table.
size_t decode_links(PackedColumns& columns, std::span<u16> links) {
    const std::string_view low = columns.open(low_link_column).take(links.size());
    const std::string_view high = columns.open(high_link_column).take(links.size());
    for (size_t at = 0; at < links.size(); ++at)
        links[at] =
            static_cast<u16>(255 * static_cast<u8>(high[at]) + static_cast<u8>(low[at]) - 1);
    size_t count = even_shares.size();
    for (size_t at = low.find('\0'); at != std::string_view::npos; at = low.find('\0', at + 1))
        links[at] = static_cast<u16>(count++);
    u16 furthest = 0;
    for (const u16 link : links) furthest = std::max(furthest, link);
    if (furthest >= count) fail_on_bad_column();
    return count;
}

void decode_stalls(PackedColumns& columns, size_t op_count, size_t object_count,
                   RecordBatch& batch) {
    const size_t count = decode_links(columns, batch.charge_links);
    ColumnReader shares = columns.open(share_column);
    ColumnReader presents = columns.open(present_column);
    ColumnReader cycles = columns.open(cycles_column);
    ColumnReader culprits = columns.open(culprit_column);
    ColumnReader weights = columns.open(weight_column);
    if (batch.charges.size() < count) batch.charges.resize(count);
    for (size_t at = 0; at < even_shares.size(); ++at) batch.charges[at] = {even_shares[at]};
    for (size_t at = even_shares.size(); at < count; ++at) {
        const u32 share = shares.get_u32();
        const u32 present = presents.get_u32();
        Charge& charge = batch.charges[at];
        charge = {};
        charge.share = share < even_shares.size() ? even_shares[share]
                                                  : share - static_cast<u32>(even_shares.size());
        if (weights.bytes_left() != 0) charge.weight = weights.get_u32();
        if ((present & caused_bit) != 0) charge.caused = cycles.get_u32();
        for (u64 causes = low_bits(present % caused_bit + present / (2 * caused_bit) * caused_bit,
                                   cause_count);
             causes != 0; causes &= causes - 1)
            charge.stall += charge.causes.cycles[static_cast<size_t>(std::countr_zero(causes))] =
                cycles.get_u32();
        if (charge.causes[Cause::memory] != 0) {
            charge.blamed_load = required_id(culprits, op_count);
            charge.blamed_object = required_id(culprits, object_count);
        }
        if (charge.causes[Cause::branch] == 0) continue;
        charge.own_redirect = cycles.get_u32();
        if (charge.causes[Cause::branch] != charge.own_redirect)
            charge.blamed_branch = required_id(culprits, op_count);
    }
}

void decode_outcomes(PackedColumns& columns, std::span<const StaticOp> ops, size_t object_count,
                     std::span<const Record> records, RecordBatch& batch) {
    Positions::Storage storage;
    Positions accesses(storage);
#pragma GCC unroll 4
    for (size_t at = 0; at < records.size(); ++at)
        accesses.add_if(ops[records[at].op].access != Access::none, at);
    ColumnReader results = columns.open(fill_column);
    ColumnReader objects = columns.open(object_column);
    ColumnReader bases = columns.open(base_column);
    ColumnReader evictions = columns.open(eviction_column);
    LastOfOp last_base;
    if (batch.outcomes.size() <= accesses.size()) batch.outcomes.resize(accesses.size() + 1);
    batch.accesses.assign(accesses.begin(), accesses.end());
    std::array<u32, strip_size> result;
    std::array<u32, strip_size> object;
    std::array<i64, strip_size> base_step;
    for (size_t first = 0; first < accesses.size(); first += strip_size) {
        const size_t size = std::min(strip_size, accesses.size() - first);
        results.get_all(std::span(result).first(size));
        objects.get_all(std::span(object).first(size));
        bases.get_differences(std::span(base_step).first(size));
        AccessOutcome* const outcomes = &batch.outcomes[first + 1];
        for (size_t nth = 0; nth < size; ++nth) {
            const size_t at = accesses.begin()[first + nth];
            const u32 fill = result[nth] >> 1 & 7;
            if (fill >= fill_kind_count || result[nth] >> 4 >> Misses::bits != 0 ||
                object[nth] - 1 >= object_count)
                fail_on_bad_column();
            const u64 base = last_base[records[at].op] += static_cast<u64>(base_step[nth]);
            batch.outcome_links[at] = static_cast<u16>(first + nth + 1);
            outcomes[nth] = {.offset = records[at].address.value - base,
                             .object = object[nth] - 1,
                             .fill = static_cast<Fill>(fill),
                             .missed = (result[nth] & 1) != 0,
                             .modelled = {static_cast<u8>(result[nth] >> 4)}};
            if (outcomes[nth].fill == Fill::none) continue;
            outcomes[nth].evicted = evictions.get_id(object_count);
            outcomes[nth].evicted_by = evictions.get_id(object_count);
        }
    }
}

void decode_transfers(ColumnReader column, std::span<Transfer> transfers) {
    for (u64 count = column.get(), at = 0; count > 0; --count) {
        at += column.get();
        const u32 packed = column.get_u32();
        if (at >= transfers.size()) fail_on_bad_column();
        transfers[at] = {packed >> 2, packed >> 1 & 1, packed & 1};
    }
}

void decode_derived(std::string_view bytes, std::span<const StaticOp> ops, size_t object_count,
                    std::span<const Record> records, RecordBatch& batch) {
    PackedColumns columns(bytes);
    batch.charge_links.resize(records.size());
    batch.outcome_links.assign(records.size(), 0);
    batch.transfers.resize(records.size());
    std::memset(static_cast<void*>(batch.transfers.data()), 0, records.size() * sizeof(Transfer));
    decode_stalls(columns, ops.size(), object_count, batch);
    decode_outcomes(columns, ops, object_count, records, batch);
    decode_transfers(columns.open(transfer_column), batch.transfers);
}

}  // namespace

std::string encode_charges(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    encode_transfers(block.transfers, columns[transfer_column]);
    encode_stalls(block.charges, columns);
    LastOfOp last_base;
    for (size_t at = 0; at < block.size(); ++at) {
        const Record& record = block.records[at];
        if (ops[record.op].access == Access::none) continue;
        const AccessOutcome& outcome = block.outcomes[at];
        const u64 base = record.address.value - outcome.offset;
        columns[fill_column].put(u64{outcome.modelled.kinds} << 4 |
                                 static_cast<u64>(outcome.fill) << 1 | (outcome.missed ? 1 : 0));
        columns[object_column].put_id(outcome.object);
        columns[base_column].put_difference(base, last_base[record.op]);
        last_base[record.op] = base;
        if (outcome.fill == Fill::none) continue;
        columns[eviction_column].put_id(outcome.evicted);
        columns[eviction_column].put_id(outcome.evicted_by);
    }
    return columns.pack();
}

void decode_charges(std::string_view bytes, std::span<const StaticOp> ops, size_t object_count,
                    Block& block) {
    RecordBatch batch;
    decode_derived(bytes, ops, object_count, block.records, batch);
    block.charges.resize(block.size());
    block.outcomes.resize(block.size());
    block.transfers = std::move(batch.transfers);
    for (size_t at = 0; at < block.size(); ++at) {
        block.charges[at] = batch.charge(at);
        block.outcomes[at] = batch.outcome(at);
    }
}

void decode_charges(std::string_view bytes, std::span<const StaticOp> ops, size_t object_count,
                    RecordBatch& batch) {
    decode_derived(bytes, ops, object_count, batch.records, batch);
}

}  // namespace cycleprof
