#include <algorithm>
#include <utility>

#include "index/positions.h"
#include "index/record_codec.h"
#include "index/record_columns.h"

namespace cycleprof {
namespace {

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

/// A wrong path mostly starts where the last one before the same op did, and goes on as it did.
class WrongPathPredictor {
public:
    void start_before(Address pc) { place_ = pc.value + 1; }
    u64& next_pc() { return successors_[place_]; }
    /// Where it has no successor yet, that is the PC itself.
    u64 expected_pc() { return next_pc() == 0 ? place_ : next_pc(); }
    void move_to(Address pc) { place_ = next_pc() = pc.value; }
    u64& address() { return addresses_[place_]; }

private:
    u64 place_ = 0;
    LastOfOp successors_;
    LastOfOp addresses_;
};

void encode_flushed_ops(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    WrongPathPredictor predictor;
    u32 last = 0;
    for (auto path = block.flushed.begin(); path != block.flushed.end();) {
        const u32 before = path->before;
        const auto end = std::find_if(path, block.flushed.end(),
                                      [&](const PlacedFlush& it) { return it.before != before; });
        columns[wrong_path_column].put(before - std::exchange(last, before));
        columns[wrong_path_column].put(static_cast<u64>(end - path));
        predictor.start_before(ops[block.records[before].op].pc);
        for (; path != end; ++path) {
            const auto& [pc, address] = path->op;
            columns[flushed_pc_column].put_difference(pc.value, predictor.expected_pc());
            predictor.move_to(pc);
            columns[flushed_has_address_column].put(address ? 1 : 0);
            if (!address) continue;
            columns[flushed_address_column].put_difference(address->value, predictor.address());
            predictor.address() = address->value;
        }
    }
}

}  // namespace

void encode_timing(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    Cycle previous;
    for (const Record& record : block.records) {
        const u64 odd = record.marks ^ (usual_bits(ops[record.op]) & Timing::has_latency);
        columns[marks_column].put(odd | u64{static_cast<u8>(record.supplier)} << 8);
        columns[commit_column].put_difference(bits_of(record.commit), bits_of(previous));
        if (record.is(Timing::has_latency)) columns[latency_column].put(record.latency);
        previous = record.commit;
    }
    encode_stages(block, columns);
    encode_flushed_ops(block, ops, columns);
}

void decode_timing(PackedColumns& columns, std::span<const u8> usual, Block& block) {
    const std::span<Record> records = block.records;
    ColumnReader odd_marks = columns.open(marks_column);
    ColumnReader commits = columns.open(commit_column);
    Positions::Storage storage;
    Positions loads(storage);
    u64 commit = 0;
    std::array<i64, strip_size> commit_steps;
    std::array<u32, strip_size> odd;
    for (size_t first = 0; first < records.size(); first += strip_size) {
        const size_t size = std::min(strip_size, records.size() - first);
        commits.get_differences(std::span(commit_steps).first(size));
        odd_marks.get_all(std::span(odd).first(size));
#pragma GCC unroll 4
        for (size_t at = 0; at < size; ++at) {
            Record& record = records[first + at];
            const auto marks = static_cast<u8>(odd[at] ^ (usual[record.op] & Timing::has_latency));
            commit += static_cast<u64>(commit_steps[at]);
            static_cast<Timing&>(record) = {.commit = cycle_of(commit),
                                            .marks = marks,
                                            .supplier = static_cast<Supplier>(odd[at] >> 8)};
            loads.add_if((marks & Timing::has_latency) != 0, first + at);
        }
    }
    ColumnReader latencies = columns.open(latency_column);
    for (const size_t at : loads) records[at].latency = latencies.get_u32();
}

[[gnu::flatten]] void decode_stages(PackedColumns& columns, Block& block) {
    block.stages.resize(block.size());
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

void decode_flushed_ops(PackedColumns& columns, std::span<const StaticOp> ops, Block& block) {
    ColumnReader paths = columns.open(wrong_path_column);
    ColumnReader pcs = columns.open(flushed_pc_column);
    ColumnReader has_address = columns.open(flushed_has_address_column);
    ColumnReader addresses = columns.open(flushed_address_column);
    WrongPathPredictor predictor;
    block.flushed.clear();
    for (u32 before = 0; paths.bytes_left() != 0;) {
        before += paths.get_u32();
        if (before >= block.size()) fail_on_bad_column();
        predictor.start_before(ops[block.records[before].op].pc);
        for (u64 count = paths.get(); count > 0; --count) {
            FlushedOp op{{pcs.get_difference(predictor.expected_pc())}};
            predictor.move_to(op.pc);
            if (has_address.get() != 0)
                op.address = {predictor.address() = addresses.get_difference(predictor.address())};
            block.flushed.push_back({before, op});
        }
    }
}

}  // namespace cycleprof
