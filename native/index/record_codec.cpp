// Each field is stored as its difference from a cheap prediction. Predictions start afresh in each
// block, so that a block decodes alone.
#include "index/record_codec.h"

#include "index/positions.h"

namespace cycleprof {
namespace {

enum RecordColumn : u8 {
    op_column,
    flags_column,
    commit_column,
    address_column,
    latency_column,
    known_stages_column,
    first_time_column,                           // One for each of `stage_times`.
    first_count_column = first_time_column + 7,  // One for each of `stage_counts`.
    surprises_column = first_count_column + 6,
    result_column,
    source_column,
};

constexpr std::array stage_times{&Stages::fetch,  &Stages::rename,  &Stages::dispatch,
                                 &Stages::select, &Stages::execute, &Stages::complete,
                                 &Stages::retire};
constexpr std::array stage_counts{&Stages::fetch_stall,  &Stages::woken_by,
                                  &Stages::replayed_by,  &Stages::replays,
                                  &Stages::retry_cycles, &Stages::flushed_before};

u64 bits_of(Cycle cycle) { return static_cast<u64>(cycle.value); }
Cycle cycle_of(u64 bits) { return {static_cast<i64>(bits)}; }

/// Fetch follows the previous fetch, retirement the commit, and any other stage the one before it.
class TimePredictor {
public:
    u64& before(size_t stage, const Record& record) {
        if (stage == 0) return last_fetch_;
        if (stage == 1) previous_ = last_fetch_;
        if (stage_times[stage] == &Stages::retire) previous_ = bits_of(record.commit);
        return previous_;
    }

private:
    u64 last_fetch_ = 0;
    u64 previous_ = 0;
};

/// A source holds what was last written to, or read from, its register.
class SourcePredictor {
public:
    u64& of(const StaticOp& op, Register name) { return files_[op.thread % files_.size()][name]; }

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

void encode_basics(const Block& block, ColumnSet& columns) {
    Record previous;
    LastOfOp last_address;
    for (const Record& record : block.records) {
        columns[op_column].put_difference(record.op, u64{previous.op} + 1);
        columns[flags_column].put(record.flags | u64{static_cast<u8>(record.supplier)} << 8);
        columns[commit_column].put_difference(bits_of(record.commit), bits_of(previous.commit));
        if (record.is(Record::has_address)) {
            columns[address_column].put_difference(record.address.value, last_address[record.op]);
            last_address[record.op] = record.address.value;
        }
        if (record.is(Record::has_latency)) columns[latency_column].put(record.latency);
        previous = record;
    }
}

void decode_basics(PackedColumns& columns, size_t op_count, std::span<Record> records) {
    ColumnReader ops = columns.open(op_column);
    ColumnReader flags = columns.open(flags_column);
    ColumnReader commits = columns.open(commit_column);
    Positions::Storage storage;
    Positions accesses(storage);
    u64 op = 0;
    u64 commit = 0;
    std::array<i64, strip_size> op_steps;
    std::array<i64, strip_size> commit_steps;
    std::array<u32, strip_size> marks;
    for (size_t first = 0; first < records.size(); first += strip_size) {
        const size_t size = std::min(strip_size, records.size() - first);
        ops.get_differences(std::span(op_steps).first(size));
        commits.get_differences(std::span(commit_steps).first(size));
        flags.get_all(std::span(marks).first(size));
#pragma GCC unroll 4
        for (size_t at = 0; at < size; ++at) {
            op += static_cast<u64>(op_steps[at]) + 1;
            if (op >= op_count) fail_on_bad_column();
            commit += static_cast<u64>(commit_steps[at]);
            records[first + at] = {.commit = cycle_of(commit),
                                   .op = static_cast<OpId>(op),
                                   .flags = static_cast<u8>(marks[at]),
                                   .supplier = static_cast<Supplier>(marks[at] >> 8)};
            accesses.add_if((marks[at] & (Record::has_address | Record::has_latency)) != 0,
                            first + at);
        }
    }
    ColumnReader addresses = columns.open(address_column);
    ColumnReader latencies = columns.open(latency_column);
    LastOfOp last_address;
    for (const size_t at : accesses) {
        Record& record = records[at];
        if (record.is(Record::has_address))
            record.address.value = last_address[record.op] =
                addresses.get_difference(last_address[record.op]);
        if (record.is(Record::has_latency)) record.latency = latencies.get_u32();
    }
}

/// Calls `work(constant)` for each number below `count`, so that its member of `Stages` is known
/// when the call is compiled.
template <size_t count, typename Work>
[[gnu::always_inline]] inline void for_each_constant(Work work) {
    [&]<size_t... number>(std::index_sequence<number...>) {
        (work(std::integral_constant<size_t, number>()), ...);
    }(std::make_index_sequence<count>());
}

[[gnu::flatten]] void encode_stages(const Block& block, ColumnSet& columns) {
    TimePredictor predictor;
    for (size_t at = 0; at < block.size(); ++at) {
        const Stages& stages = block.stages[at];
        u64 known = 0;
        for_each_constant<stage_times.size()>([&](auto stage) {
            u64& before = predictor.before(stage, block.records[at]);
            const Cycle time = stages.*stage_times[stage];
            if (time == unknown_cycle) return;
            known |= u64{1} << stage;
            columns[first_time_column + stage].put_difference(bits_of(time), before);
            before = bits_of(time);
        });
        columns[known_stages_column].put(known);
        for_each_constant<stage_counts.size()>([&](auto field) {
            columns[first_count_column + field].put(stages.*stage_counts[field]);
        });
    }
}

[[gnu::flatten]] void decode_stages(PackedColumns& columns, Block& block) {
    ColumnReader known_stages = columns.open(known_stages_column);
    std::array<ColumnReader, stage_times.size() + stage_counts.size()> readers;
    for (size_t at = 0; at < readers.size(); ++at)
        readers[at] = columns.open(first_time_column + at);
    TimePredictor predictor;
    for (size_t at = 0; at < block.size(); ++at) {
        Stages& stages = block.stages[at];
        const u64 known = known_stages.get();
        for_each_constant<stage_times.size()>([&](auto stage) {
            u64& before = predictor.before(stage, block.records[at]);
            const bool is_known = (known >> stage & 1) != 0;
            if (is_known) before = readers[stage].get_difference(before);
            stages.*stage_times[stage] = is_known ? cycle_of(before) : unknown_cycle;
        });
        for_each_constant<stage_counts.size()>([&](auto field) {
            stages.*stage_counts[field] = readers[stage_times.size() + field].get_u32();
        });
    }
}

void encode_values(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    SourcePredictor registers;
    LastOfOp last_result;
    for (size_t at = 0; at < block.size(); ++at) {
        const OpId id = block.records[at].op;
        const StaticOp& op = ops[id];
        const Values& values = block.values[at];
        u64 surprises = values.known ^ all_known(op);
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            u64& held = registers.of(op, op.sources[slot]);
            if (!values.has_source(slot) || values.sources[slot] == held) continue;
            surprises |= u64{1} << (first_surprise_bit + slot);
            columns[source_column].put_difference(values.sources[slot], held);
            held = values.sources[slot];
        }
        columns[surprises_column].put(surprises);
        for (size_t slot = 0; slot < result_slots(op); ++slot) {
            if (!values.has_result(slot)) continue;
            columns[result_column].put_difference(values.results[slot], last_result[id]);
            registers.of(op, op.results[slot]) = last_result[id] = values.results[slot];
        }
    }
}

void decode_values(PackedColumns& columns, std::span<const StaticOp> ops, Block& block) {
    ColumnReader surprise_masks = columns.open(surprises_column);
    ColumnReader results = columns.open(result_column);
    ColumnReader sources = columns.open(source_column);
    SourcePredictor registers;
    LastOfOp last_result;
    for (size_t at = 0; at < block.size(); ++at) {
        const OpId id = block.records[at].op;
        const StaticOp& op = ops[id];
        const u64 surprises = surprise_masks.get();
        Values& values = block.values[at];
        values = {.known = static_cast<u8>(all_known(op) & ~surprises)};
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            u64& held = registers.of(op, op.sources[slot]);
            if ((surprises >> (first_surprise_bit + slot) & 1) != 0)
                held = sources.get_difference(held);
            if (values.has_source(slot)) values.sources[slot] = held;
        }
        for (size_t slot = 0; slot < result_slots(op); ++slot) {
            if (!values.has_result(slot)) continue;
            values.results[slot] = results.get_difference(last_result[id]);
            registers.of(op, op.results[slot]) = last_result[id] = values.results[slot];
        }
    }
}

}  // namespace

std::string encode_records(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    encode_basics(block, columns);
    encode_stages(block, columns);
    encode_values(block, ops, columns);
    return columns.pack();
}

std::string encode_values_alone(const Block& block, std::span<const StaticOp> ops,
                                ColumnSet& columns) {
    encode_values(block, ops, columns);
    return columns.pack();
}

void decode_values_alone(std::string_view bytes, std::span<const StaticOp> ops, Block& block) {
    PackedColumns columns(bytes);
    block.values.resize(block.size());
    decode_values(columns, ops, block);
}

void decode_records(std::string_view bytes, size_t count, std::span<const StaticOp> ops,
                    unsigned parts, Block& block) {
    PackedColumns columns(bytes);
    block.records.resize(count);
    block.stages.resize((parts & Block::with_stages) != 0 ? count : 0);
    block.values.resize((parts & Block::with_values) != 0 ? count : 0);
    decode_basics(columns, ops.size(), block.records);
    if (!block.stages.empty()) decode_stages(columns, block);
    if (!block.values.empty()) decode_values(columns, ops, block);
}

}  // namespace cycleprof
