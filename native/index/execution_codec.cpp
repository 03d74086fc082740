#include <algorithm>
#include <utility>

#include "index/positions.h"
#include "index/record_codec.h"
#include "index/record_columns.h"

namespace cycleprof {
namespace {

void decode_threads(ColumnReader changes, size_t thread_count, std::span<Record> records) {
    if (changes.bytes_left() == 0) return;
    for (u64 at = 0, thread = 0;;) {
        const bool is_last = changes.bytes_left() == 0;
        const u64 length = is_last ? records.size() - at : changes.get();
        if (length > records.size() - at || thread >= thread_count) fail_on_bad_column();
        for (Record& record : records.subspan(at, length)) record.thread = static_cast<u16>(thread);
        if (is_last) return;
        at += length;
        thread = changes.get();
    }
}

}  // namespace

void encode_execution(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    Execution previous;
    LastOfOp last_address;
    size_t last_odd = 0;
    size_t last_switch = 0;
    for (size_t at = 0; at < block.size(); ++at) {
        const Execution& record = block.records[at];
        columns[op_column].put_difference(record.op, u64{previous.op} + 1);
        if (record.flags != (usual_bits(ops[record.op]) & Execution::has_address)) {
            columns[flags_column].put(at - std::exchange(last_odd, at));
            columns[flags_column].put(record.flags);
        }
        if (record.thread != previous.thread) {
            columns[thread_column].put(at - std::exchange(last_switch, at));
            columns[thread_column].put(record.thread);
        }
        if (record.is(Execution::has_address)) {
            columns[address_column].put_difference(record.address.value, last_address[record.op]);
            last_address[record.op] = record.address.value;
        }
        previous = record;
    }
}

void decode_execution(PackedColumns& columns, std::span<const u8> usual, size_t thread_count,
                      Block& block) {
    const std::span<Record> records = block.records;
    ColumnReader ops = columns.open(op_column);
    ColumnReader odd_flags = columns.open(flags_column);
    Positions::Storage storage;
    Positions accesses(storage);
    u64 op = 0;
    u64 next_odd = odd_flags.bytes_left() == 0 ? records.size() : odd_flags.get();
    std::array<i64, strip_size> op_steps;
    for (size_t first = 0; first < records.size(); first += strip_size) {
        const size_t size = std::min(strip_size, records.size() - first);
        ops.get_differences(std::span(op_steps).first(size));
#pragma GCC unroll 4
        for (size_t at = first; at < first + size; ++at) {
            op += static_cast<u64>(op_steps[at - first]) + 1;
            if (op >= usual.size()) fail_on_bad_column();
            u8 flags = usual[op] & Execution::has_address;
            if (at == next_odd) [[unlikely]] {
                flags = static_cast<u8>(odd_flags.get());
                if (odd_flags.bytes_left() != 0) next_odd += odd_flags.get();
            }
            static_cast<Execution&>(records[at]) = {.op = static_cast<OpId>(op), .flags = flags};
            accesses.add_if((flags & Execution::has_address) != 0, at);
        }
    }
    ColumnReader addresses = columns.open(address_column);
    LastOfOp last_address;
    for (const size_t at : accesses) {
        u64& last = last_address[records[at].op];
        records[at].address.value = last = addresses.get_difference(last);
    }
    decode_threads(columns.open(thread_column), thread_count, records);
}

}  // namespace cycleprof
