#include <memory>

#include "index/record_codec.h"
#include "index/record_columns.h"
#include "state/registers.h"

namespace cycleprof {
namespace {

size_t result_slots(const StaticOp& op) {
    return op.is_raw ? max_results : std::max<size_t>(op.result_count, op.lanes);
}

u8 usually_known(const StaticOp& op) {
    if (op.is_raw) return (1U << max_results) - 1;
    if (op.is_recorded) return recorded_values(op);
    return static_cast<u8>(((1U << op.result_count) - 1) | ((1U << op.source_count) - 1)
                                                               << max_results);
}

constexpr unsigned first_surprise_bit = max_results + max_sources;

/// Foretells each value from those before it in the block, so that only the difference is stored.
class ValuePredictor {
public:
    /// A source holds what was last written to, or read from, its register.
    std::array<u64, register_count>& registers(u16 thread) {
        return files_[thread % files_.size()];
    }

    /// Calls `code(slot, predicted)` for each known result, which returns its value. `values` must
    /// have the sources, and the results from then on.
    template <typename Code>
    [[gnu::always_inline]] void take_results(const StaticOp& op, const Execution& record,
                                             const Values& values, Code code) {
        std::array<u64, register_count>& held = registers(record.thread);
        if (op.is_recorded) return take_recorded(op, record, values, held, code);
        for (size_t slot = 0; slot < result_slots(op); ++slot) {
            if (!values.has_result(slot)) continue;
            u64& last = last_result_[record.op];
            held[op.results[slot]] = last = code(slot, last);
        }
    }

private:
    struct Word {
        u64 address = 0;
        u64 value = 0;
    };

    /// A load gives what was last seen at its address. Another result is as far from its formula's
    /// as it was the last time, which for most ops is not at all.
    template <typename Code>
    [[gnu::always_inline]] void take_recorded(const StaticOp& op, const Execution& record,
                                              const Values& values,
                                              std::array<u64, register_count>& held, Code code) {
        const bool has_address = op.access != Access::none;
        const u64 address = record.address.value;
        Word& word = words_[(address ^ address >> 12) / 4 % words_.size()];
        const size_t count = result_slots(op);
        for (size_t slot = 0; slot < count; ++slot) {
            if (!values.has_result(op.lanes != 0 ? 0 : slot)) continue;
            const bool is_step = op.steps_stack && slot + 1 == count;
            u64& offset = offsets_[(size_t{record.op} * 2 + slot * 0x1001) % offsets_.size()];
            u64 value = 0;
            if (slot == 0 && op.access == Access::load && word.address == address) {
                offset = value = code(slot, word.value);
            } else {
                const u64 base = is_step     ? held[op.results[slot]]
                                 : slot == 0 ? by_formula(op, held)
                                             : 0;
                value = code(slot, base + offset);
                offset = value - base;
            }
            if (slot < op.result_count) held[op.results[slot]] = value;
        }
        if (!has_address) return;
        const u64 data =
            op.access == Access::store ? stored_value(op, values).value_or(0) : values.results[0];
        word = {address, low_bits(data, std::clamp(op.access_size * 8U, 8U, 64U))};
    }

    static u64 by_formula(const StaticOp& op, const std::array<u64, register_count>& held) {
        const Formula& formula = op.formula;
        if (formula.operation == Operation::none) return 0;
        return formula.apply(held[formula.left], held[formula.right]).value_or(0);
    }

    std::array<std::array<u64, register_count>, 8> files_{};
    LastOfOp last_result_;
    std::array<u64, 8192> offsets_{};
    std::array<Word, 2048> words_{};
};

}  // namespace

void encode_values(const Block& block, std::span<const StaticOp> ops, ColumnSet& columns) {
    const auto predictor = std::make_unique<ValuePredictor>();
    for (size_t at = 0; at < block.size(); ++at) {
        const Execution& record = block.records[at];
        const StaticOp& op = ops[record.op];
        const Values& values = block.values[at];
        u64 surprises = values.known ^ usually_known(op);
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            u64& held = predictor->registers(record.thread)[op.sources[slot]];
            if (!values.has_source(slot) || values.sources[slot] == held) continue;
            surprises |= u64{1} << (first_surprise_bit + slot);
            columns[source_column].put_difference(values.sources[slot], held);
            held = values.sources[slot];
        }
        columns[surprises_column].put(surprises);
        predictor->take_results(op, record, values, [&](size_t slot, u64 predicted) {
            columns[result_column].put_difference(values.results[slot], predicted);
            return values.results[slot];
        });
    }
}

void decode_values(PackedColumns& columns, std::span<const StaticOp> ops, Block& block) {
    block.values.resize(block.size());
    ColumnReader surprise_masks = columns.open(surprises_column);
    ColumnReader results = columns.open(result_column);
    ColumnReader sources = columns.open(source_column);
    const auto predictor = std::make_unique<ValuePredictor>();
    for (size_t at = 0; at < block.size(); ++at) {
        const Execution& record = block.records[at];
        const StaticOp& op = ops[record.op];
        const u64 surprises = surprise_masks.get();
        Values& values = block.values[at];
        values = {.known = static_cast<u8>(usually_known(op) & ~surprises)};
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            u64& held = predictor->registers(record.thread)[op.sources[slot]];
            if ((surprises >> (first_surprise_bit + slot) & 1) != 0)
                held = sources.get_difference(held);
            if (values.has_source(slot)) values.sources[slot] = held;
        }
        predictor->take_results(op, record, values, [&](size_t slot, u64 predicted) {
            return values.results[slot] = results.get_difference(predicted);
        });
    }
}

}  // namespace cycleprof
