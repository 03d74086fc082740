#include <algorithm>
#include <utility>

#include "index/positions.h"
#include "index/record_codec.h"
#include "index/record_columns.h"

namespace cycleprof {
namespace {

/// A source holds what was last written to, or read from, its register.
class SourcePredictor {
public:
    u64& of(u16 thread, Register name) { return files_[thread % files_.size()][name]; }

private:
    std::array<std::array<u64, register_count>, 8> files_{};
};

size_t result_slots(const StaticOp& op) { return op.is_raw ? max_results : op.result_count; }

u8 all_known(const StaticOp& op) {
    if (op.is_raw) return (1U << max_results) - 1;
    return static_cast<u8>(((1U << op.result_count) - 1) | ((1U << op.source_count) - 1)
                                                               << max_results);
}

constexpr unsigned first_surprise_bit = max_results + max_sources;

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

void encode_values(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    SourcePredictor registers;
    LastOfOp last_result;
    for (size_t at = 0; at < block.size(); ++at) {
        const OpId id = block.records[at].op;
        const StaticOp& op = ops[id];
        const u16 thread = block.records[at].thread;
        const Values& values = block.values[at];
        u64 surprises = values.known ^ all_known(op);
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            u64& held = registers.of(thread, op.sources[slot]);
            if (!values.has_source(slot) || values.sources[slot] == held) continue;
            surprises |= u64{1} << (first_surprise_bit + slot);
            columns[source_column].put_difference(values.sources[slot], held);
            held = values.sources[slot];
        }
        columns[surprises_column].put(surprises);
        for (size_t slot = 0; slot < result_slots(op); ++slot) {
            if (!values.has_result(slot)) continue;
            columns[result_column].put_difference(values.results[slot], last_result[id]);
            registers.of(thread, op.results[slot]) = last_result[id] = values.results[slot];
        }
    }
}

void decode_values(PackedColumns& columns, std::span<const StaticOp> ops, Block& block) {
    block.values.resize(block.size());
    ColumnReader surprise_masks = columns.open(surprises_column);
    ColumnReader results = columns.open(result_column);
    ColumnReader sources = columns.open(source_column);
    SourcePredictor registers;
    LastOfOp last_result;
    for (size_t at = 0; at < block.size(); ++at) {
        const OpId id = block.records[at].op;
        const StaticOp& op = ops[id];
        const u16 thread = block.records[at].thread;
        const u64 surprises = surprise_masks.get();
        Values& values = block.values[at];
        values = {.known = static_cast<u8>(all_known(op) & ~surprises)};
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            u64& held = registers.of(thread, op.sources[slot]);
            if ((surprises >> (first_surprise_bit + slot) & 1) != 0)
                held = sources.get_difference(held);
            if (values.has_source(slot)) values.sources[slot] = held;
        }
        for (size_t slot = 0; slot < result_slots(op); ++slot) {
            if (!values.has_result(slot)) continue;
            values.results[slot] = results.get_difference(last_result[id]);
            registers.of(thread, op.results[slot]) = last_result[id] = values.results[slot];
        }
    }
}

}  // namespace cycleprof
