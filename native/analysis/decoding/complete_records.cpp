#include "analysis/decoding/complete_records.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/parallel.h"
#include "index/record_codec.h"
#include "state/memory.h"

namespace cycleprof {
namespace {

/// Follows one thread's registers. A result is the value that the trace shows, or else is computed
/// from its sources, or else is unknown.
class ValueCompleter {
public:
    /// `memory` may be null if no op loads a pair of registers.
    ValueCompleter(const Isa& isa, Memory* memory)
        : bits_(isa.pointer_size * 8U), memory_(memory) {}

    Values complete(const StaticOp& op, const Execution& record, const Values& raw,
                    RecordIndex index) {
        Values values;
        const bool runs = !record.is(Record::annulled);
        if (runs) reveal_addend(op, record, raw);
        if (op.access == Access::store) registers_.forget(data_register);
        if (op.shown == Shown::stored_data && raw.has_result(0))
            registers_.set(data_register, raw.results[0]);
        for (size_t slot = 0; slot < op.source_count; ++slot) {
            const std::optional<u64> value = registers_.get(op.sources[slot]);
            values.sources[slot] = value.value_or(0);
            if (value) values.known |= Values::source_bit(slot);
        }
        const Results results =
            runs ? results_of(op, record, raw) : Results{held(op.results[0]), held(op.results[1])};
        for (size_t slot = 0; slot < op.result_count; ++slot) {
            if (!results[slot]) continue;
            values.results[slot] = op.results[slot] < first_float_register
                                       ? low_bits(*results[slot], bits_)
                                       : *results[slot];
            values.known |= Values::result_bit(slot);
        }
        if (memory_ != nullptr) memory_->take(op, record, values, registers_, index);
        registers_.write_results(op, values);
        return values;
    }

private:
    using Results = std::array<std::optional<u64>, max_results>;

    [[nodiscard]] std::optional<u64> held(Register name) const {
        return name == no_register ? 0 : registers_.get(name);
    }

    /// A sum that the trace shows gives away the one register that went into it.
    void reveal_addend(const StaticOp& op, const Execution& record, const Values& raw) {
        const Register addend = op.formula.sole_addend();
        if (addend == no_register || op.formula.bits != bits_ || registers_.get(addend)) return;
        const bool is_address = op.formula.operation == Operation::address;
        if (is_address ? !record.is(Record::has_address)
                       : op.shown != Shown::result || !raw.has_result(0))
            return;
        const u64 sum = is_address ? record.address.value : raw.results[0];
        registers_.set(addend, low_bits(sum - static_cast<u64>(op.formula.immediate), bits_));
    }

    [[nodiscard]] std::optional<u64> computed(const StaticOp& op) const {
        const Formula& formula = op.formula;
        if (formula.operation == Operation::none || formula.operation == Operation::address)
            return std::nullopt;
        const std::optional<u64> left = held(formula.left);
        const std::optional<u64> right = held(formula.right);
        // On x86 a result of 8 or 16 bits leaves the rest of its register as it was.
        const std::optional<u64> old = formula.bits < 32 ? held(op.results[0]) : 0;
        const std::optional<u64> result =
            left && right && old ? formula.apply(*left, *right) : std::nullopt;
        return result ? std::optional(*result | (*old - low_bits(*old, formula.bits)))
                      : std::nullopt;
    }

    /// The trace shows the second of a pair. The first is in memory, if that agrees on the second.
    [[nodiscard]] std::optional<u64> first_of_pair(const StaticOp& op, const Execution& record,
                                                   u64 second) const {
        const u64 size = op.access_size / 2;
        if (!record.is(Record::has_address) || size == 0 || size > sizeof(u64)) return std::nullopt;
        const auto bits = static_cast<unsigned>(size * 8);
        const std::optional<u64> first = memory_->read({record.address, size});
        if (!first ||
            memory_->read({record.address + size, size}).value_or(low_bits(second, bits)) !=
                low_bits(second, bits))
            return std::nullopt;
        return op.loads_signed ? static_cast<u64>(sign_extend(*first, bits)) : *first;
    }

    [[nodiscard]] Results results_of(const StaticOp& op, const Execution& record,
                                     const Values& raw) const {
        if (!raw.has_result(0)) return {};
        switch (op.shown) {
            case Shown::result: return {raw.results[0]};
            case Shown::second_result:
                return {first_of_pair(op, record, raw.results[0]), raw.results[0]};
            case Shown::both_halves:
                return {raw.results[0],
                        raw.has_result(1) ? std::optional(raw.results[1]) : std::nullopt};
            default: return {computed(op)};
        }
    }

    unsigned bits_;
    Memory* memory_;
    Registers registers_;
};

}  // namespace

std::vector<Extent> complete_records(const Records& records, const ModuleOps& decoded,
                                     const ModuleLayout& layout,
                                     std::span<const ThreadAnalysis> threads, IndexWriter& writer,
                                     Progress& progress) {
    const std::vector<StaticOp>& ops = decoded.ops;
    const bool loads_pairs = std::ranges::count(ops, Shown::second_result, &StaticOp::shown) != 0;
    std::map<u32, Memory> memories;
    std::vector<std::optional<ValueCompleter>> completers(threads.size());
    for (size_t thread = 0; thread < threads.size(); ++thread) {
        const ProcessModules& process = layout.process_of(thread);
        if (process.modules.empty()) continue;
        const Isa& isa = layout.isa_of(process);
        Memory& memory = memories
                             .try_emplace(process.address_space, isa,
                                          Background(layout.modules.image(process.modules),
                                                     threads[thread].starts_at_entry
                                                         ? Background::Known::all
                                                         : Background::Known::read_only))
                             .first->second;
        completers[thread].emplace(isa, loads_pairs ? &memory : nullptr);
    }

    std::vector<Extent> extents;
    ColumnSet columns;
    const auto complete = [&](Block& block, size_t) {
        for (size_t at = 0; at < block.size(); ++at) {
            const StaticOp& op = ops[block.records[at].op];
            if (std::optional<ValueCompleter>& completer = completers[block.records[at].thread])
                block.values[at] =
                    completer->complete(op, block.records[at], block.values[at], block.first + at);
        }
        encode_values(block, ops, columns);
        extents.push_back(writer.append(columns.pack()));
        return true;
    };
    in_order<Block>(
        records.blocks().size(),
        [&](Block& block, size_t number) {
            records.read(number, Block::with_values | Block::without_timing, block);
            renumber(block, decoded.numbers);
        },
        complete,
        [&](size_t number) {
            progress.update("Following values ", number, records.blocks().size());
        });
    return extents;
}

}  // namespace cycleprof
