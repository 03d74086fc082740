#include "replay/machine_state.h"

#include <algorithm>
#include <bit>
#include "analysis/background_of.h"

namespace cycleprof {
namespace {

constexpr u64 line_size = MemoryLine::size;
constexpr unsigned with_effects = Block::with_values | Block::with_interludes;

void copy_bytes(MemoryLine& line, u64 wanted, u64 mask, u64 value) {
    const int first = std::countr_zero(mask);
    for (u64 left = wanted & mask; left != 0; left &= left - 1) {
        const int at = std::countr_zero(left);
        line.set(static_cast<u64>(at), static_cast<u8>(value >> (at - first) * 8));
    }
}

}  // namespace

MachineState::MachineState(Tape& tape, const ModuleMap& modules)
    : tape_(tape),
      isa_(*modules.file(main_module).elf().isa()),
      background_(background_of(tape.index().trace(), tape.index().analysis(), modules)),
      resets_(tape.index().memory_resets()) {}

const Registers& MachineState::registers(RecordIndex position) {
    const size_t number =
        std::min(Tape::block_of(position), tape_.index().records().blocks().size() - 1);
    const std::shared_ptr<const Block> block = tape_.block(number, with_effects);
    const u32 member = tape_.member_at(position);
    if (!registers_at_ || *registers_at_ > position || *registers_at_ < block->first ||
        member != registers_of_) {
        registers_ = tape_.index().registers_before(number, member);
        registers_of_ = member;
        registers_at_ = block->first;
    }
    for (size_t at = *registers_at_ - block->first; at < position - block->first; ++at) {
        if (tape_.member_of(block->records[at]) == member) {
            registers_.reveal_sources(tape_.op_of(block->records[at]), block->values[at]);
            registers_.write_results(tape_.op_of(block->records[at]), block->values[at]);
        }
        if (at + 1 == block->size()) break;
        for (const Interlude& interlude : block->interludes_before(at + 1))
            if (const auto* change = interlude.as<SetRegisters>();
                change != nullptr && tape_.member_of(interlude.thread) == member)
                registers_.apply(*change);
    }
    registers_at_ = position;
    return registers_;
}

std::optional<u64> MachineState::register_now_or_next_read(RecordIndex position, Register name) {
    if (const std::optional<u64> value = registers(position).get(name)) return value;
    for (RecordIndex at = position; at < std::min(tape_.end(), position + records_per_block);
         ++at.value) {
        const std::shared_ptr<const Block> block = tape_.block(Tape::block_of(at), with_effects);
        const Record& record = block->records[Tape::offset_of(at)];
        if (!tape_.is_ours(record)) continue;
        const StaticOp& op = tape_.op_of(record);
        Registers revealed;
        revealed.reveal_sources(op, block->values[Tape::offset_of(at)]);
        if (revealed.get(name) || (op.result_count != 0 && op.results[0] == name))
            return revealed.get(name);
    }
    return std::nullopt;
}

std::vector<u8> MachineState::read(RecordIndex position, AddressRange range) {
    const size_t last_block = tape_.index().records().blocks().size() - 1;
    const size_t block = std::min(Tape::block_of(position), last_block);
    std::vector<u8> bytes;
    while (bytes.size() < range.size) {
        const u64 address = range.start.value + bytes.size();
        const u64 number = address / line_size;
        const u64 wanted = bytes_within(number, range);
        read_epoch_through(block);
        MemoryLine line = line_at(position, number, wanted);
        if ((wanted & ~line.known) != 0) {
            read_epoch_through(std::min(last_block, (epoch_ + 1) * blocks_per_epoch - 1));
            reveal_from_later_loads(position, number, line);
        }
        for (u64 at = address % line_size; at < line_size && bytes.size() < range.size; ++at) {
            if (!line.has(at)) return bytes;
            bytes.push_back(line.bytes[at]);
        }
    }
    return bytes;
}

void MachineState::read_epoch_through(size_t block) {
    if (block / blocks_per_epoch != epoch_) {
        epoch_registers_.clear();
        for (size_t member = 0; member < tape_.members().size(); ++member)
            epoch_registers_.push_back(
                tape_.index().registers_before(block - block % blocks_per_epoch, member));
        epoch_ = block / blocks_per_epoch;
        next_block_ = epoch_ * blocks_per_epoch;
        histories_.clear();
        checkpointed_.clear();
    }
    for (; next_block_ <= block; ++next_block_) {
        const std::shared_ptr<const Block> records = tape_.block(next_block_, with_effects);
        for (size_t at = 0; at < records->size(); ++at) {
            for (const Interlude& interlude : records->interludes_before(at))
                note(interlude, records->first + at);
            if (tape_.is_ours(records->records[at])) note(*records, at);
        }
    }
}

/// The index lists the resets.
void MachineState::note(const Interlude& interlude, RecordIndex next) {
    const u32 member = tape_.member_of(interlude.thread);
    if (const auto* change = interlude.as<SetRegisters>(); change != nullptr && member != no_id)
        epoch_registers_[member].apply(*change);
    if (const auto* change = interlude.as<SetBytes>())
        change->for_each_word(
            [&](AddressRange range, u64 word) { add(range, next, Change::written, word); });
}

void MachineState::note(const Block& block, size_t at) {
    const Record& record = block.records[at];
    const Values& values = block.values[at];
    const StaticOp& op = tape_.op_of(record);
    const RecordIndex index = block.first + at;
    Registers& registers = epoch_registers_[tape_.member_of(record)];
    registers.reveal_sources(op, values);
    for_each_effect(isa_, op, record, values, registers, [&](MemoryEffect effect) {
        if (effect.before) add(effect.range, index, Change::loaded, *effect.before);
        if (effect.needs_old_value) {
            // An atomic is aligned, and so within one line.
            const u64 number = record.address.value / line_size;
            const u64 mask = bytes_within(number, effect.range);
            const MemoryLine line = line_at(index, number, mask);
            u64 old = 0;
            for (u64 byte = 0; byte < effect.range.size; ++byte)
                old |= u64{line.bytes[(record.address.value + byte) % line_size]} << byte * 8;
            if ((mask & ~line.known) == 0) effect.after = atomic_result(op, values, old);
        }
        if (effect.changes)
            add(effect.range, index + 1, effect.after ? Change::stored : Change::forgotten,
                effect.after.value_or(0));
    });
    if (op.flow == Flow::system_call && background_.is_guessed()) {
        // The index lists the resets, which are all that depends on earlier calls.
        for (const ResetMemory& written : SystemCalls(isa_).writes_of(registers, values))
            if (!SystemCalls::is_reset(written))
                add(written.range, index + 1, Change::forgotten, 0);
    }
    registers.write_results(op, values);
}

void MachineState::add(AddressRange range, RecordIndex since, Change::Kind kind, u64 value) {
    for (u64 done = 0; done < range.size;) {
        const u64 number = (range.start.value + done) / line_size;
        u64 mask = bytes_within(number, range);
        const u64 rest = done < sizeof value ? value >> done * 8 : 0;
        done += static_cast<u64>(std::popcount(mask));
        if (kind == Change::forgotten) mask &= ~background_.read_only_bytes(number);
        LineHistory& history = histories_[number];
        history.touched |= mask;
        history.changes.push_back({since, mask, rest, kind});
    }
}

std::span<const MemoryReset> MachineState::resets_until(RecordIndex position) const {
    return {resets_.begin(), std::ranges::upper_bound(resets_, position, {}, &MemoryReset::since)};
}

/// Only the bytes of `wanted` are right.
MemoryLine MachineState::line_at(RecordIndex position, u64 number, u64 wanted) {
    MemoryLine line = checkpointed_line(number);
    const std::span<const MemoryReset> resets = resets_until(position);

    auto reset = resets.rbegin();
    const auto take_resets_after = [&](RecordIndex since) {
        for (; reset != resets.rend() && reset->since > since; ++reset) {
            const u64 mask =
                bytes_within(number, reset->range) & wanted & ~background_.read_only_bytes(number);
            if (mask != 0) background_.apply(*reset, number, mask, line);
            wanted &= ~mask;
        }
    };
    if (const auto found = histories_.find(number); found != histories_.end()) {
        const auto& [touched, changes] = found->second;
        auto change = std::ranges::upper_bound(changes, position, {}, &Change::since);
        while (change != changes.begin() && (wanted & touched) != 0) {
            --change;
            take_resets_after(change->since - (change->kind == Change::stored ? 1 : 0));
            if (change->kind == Change::forgotten) {
                forget_bytes(line, wanted & change->mask);
            } else {
                copy_bytes(line, wanted, change->mask, change->value);
            }
            wanted &= ~change->mask;
        }
    }
    take_resets_after(epoch_start());
    return line;
}

MemoryLine MachineState::checkpointed_line(u64 number) {
    if (const auto known = checkpointed_.find(number); known != checkpointed_.end())
        return known->second;
    std::optional<MemoryLine> line = tape_.index().checkpointed_line(epoch_, number);
    if (!line) line = background_.line(number, resets_until(epoch_start()));
    return checkpointed_[number] = *line;
}

/// A byte that is next read, with no write before that, already has the value that will be read.
void MachineState::reveal_from_later_loads(RecordIndex position, u64 number, MemoryLine& line) {
    const auto found = histories_.find(number);
    if (found == histories_.end()) return;
    const std::vector<Change>& changes = found->second.changes;
    u64 open = ~line.known;
    auto reset = resets_.begin() + std::ssize(resets_until(position));
    for (auto change = std::ranges::upper_bound(changes, position, {}, &Change::since);
         change != changes.end() && open != 0; ++change) {
        for (; reset != resets_.end() && reset->since <= change->since; ++reset)
            open &= ~bytes_within(number, reset->range);
        if (change->kind == Change::loaded) copy_bytes(line, open, change->mask, change->value);
        open &= ~change->mask;
    }
}

}  // namespace cycleprof
