#include "analysis/checkpointer.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace cycleprof {
namespace {

constexpr u64 line_size = MemoryLine::size;
/// Onikiri's default, and twice Linux's.
constexpr u64 stack_size = u64{16} << 20;

}  // namespace

Checkpointer::Checkpointer(const ElfFile& elf, bool starts_at_entry, ReplayInfo& info,
                           IndexWriter& writer)
    : isa_(*elf.isa()),
      background_(elf.segments(), starts_at_entry),
      system_calls_(isa_),
      info_(info),
      writer_(writer),
      awaits_stack_(starts_at_entry) {}

void Checkpointer::begin_block(size_t number) {
    tables_.registers.push_back(writer_.append(encode_registers(registers_)));
    if (number != 0 && number % blocks_per_epoch == 0) write_checkpoint(number / blocks_per_epoch);
}

void Checkpointer::take(const Step& step) {
    info_.first_record = std::min(info_.first_record, step.index.value);
    info_.last_record = step.index.value;
    registers_.reveal_sources(step.op, step.values);
    if (const auto top = awaits_stack_ ? registers_.get(isa_.stack_pointer) : std::nullopt) {
        // Above the first stack pointer lie the arguments and the environment, which are unknown.
        const u64 size = std::min(*top, stack_size);
        if (!background_.overlaps_image({{*top - size}, size}))
            apply({{{*top - size}, size}, true}, step.index);
        awaits_stack_ = false;
    }
    if (step.record.is(Record::has_address)) apply(step);
    if (step.op.flow == Flow::system_call)
        for (const SystemWrite& written : system_calls_.writes_of(registers_, step.values))
            apply(written, step.index + 1);
    registers_.write_results(step.op, step.values);
}

void Checkpointer::apply(const Step& step) {
    MemoryEffect effect = effect_of_access(isa_, step.op, step.record, step.values);
    const std::optional<u64> held =
        effect.before || effect.needs_old_value ? read(effect.range) : std::nullopt;
    if (effect.before) {
        const bool agrees =
            held == low_bits(*effect.before, static_cast<unsigned>(effect.range.size) * 8);
        ++(agrees ? info_.loads_predicted
           : held ? info_.loads_contradicted
                  : info_.loads_revealing);
        if (!agrees) write(effect.range, effect.before);
    }
    if (effect.needs_old_value && held) effect.after = atomic_result(step.op, step.values, *held);
    if (effect.changes) write(effect.range, effect.after);
}

void Checkpointer::apply(const SystemWrite& system_write, RecordIndex since) {
    const AddressRange range = system_write.range;
    const u64 first = range.start.value / line_size;
    const u64 last = (range.end().value - 1) / line_size;
    const bool is_reset = SystemCalls::is_reset(system_write);
    const auto overwrite = [&](u64 number) {
        apply_reset(change(number),
                    bytes_within(number, range) & ~background_.read_only_bytes(number),
                    system_write.is_zero);
    };
    if (!is_reset || last - first < lines_.size()) {
        for (u64 number = first; number <= last; ++number)
            if (!is_reset || lines_.contains(number)) overwrite(number);
    } else {
        for (const auto& [number, line] : lines_)
            if (number >= first && number <= last) overwrite(number);
    }
    if (is_reset) tables_.resets.push_back({since, range, system_write.is_zero ? 1U : 0U});
}

inline Checkpointer::Line& Checkpointer::line_at(u64 number) {
    const auto found = lines_.find(number);
    if (found != lines_.end()) return found.value();
    return lines_.emplace(number, Line{background_.line(number, tables_.resets)}).first.value();
}

inline MemoryLine& Checkpointer::change(u64 number) {
    Line& line = line_at(number);
    if (!line.has_changed) changed_.front().push_back(number);
    line.has_changed = true;
    return line.contents;
}

std::optional<u64> Checkpointer::read(AddressRange range) {
    std::array<u8, sizeof(u64)> bytes{};
    for (u64 done = 0; done < range.size;) {
        const u64 at = range.start.value + done;
        const u64 count = std::min(range.size - done, line_size - at % line_size);
        const MemoryLine& line = line_at(at / line_size).contents;
        if (low_bits(~line.known >> at % line_size, static_cast<unsigned>(count)) != 0)
            return std::nullopt;
        std::memcpy(bytes.data() + done, line.bytes.data() + at % line_size, count);
        done += count;
    }
    return std::bit_cast<u64>(bytes);
}

void Checkpointer::write(AddressRange range, std::optional<u64> value) {
    for (u64 done = 0; done < range.size;) {
        MemoryLine& line = change((range.start.value + done) / line_size);
        for (u64 at = (range.start.value + done) % line_size; at < line_size && done < range.size;
             ++at, ++done) {
            if (value) {
                line.set(at, static_cast<u8>(*value >> done * 8));
            } else {
                line.forget(at);
            }
        }
    }
}

void Checkpointer::write_checkpoint(u64 number) {
    for (const u64 line : changed_.front()) line_at(line).has_changed = false;
    std::vector<u64> lines;
    size_t level = 0;
    for (u64 span = 1; span <= epochs_in_checkpoint(number); span *= checkpoint_radix, ++level) {
        lines.insert(lines.end(), changed_[level].begin(), changed_[level].end());
        changed_[level].clear();
    }
    std::ranges::sort(lines);
    lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    if (level == changed_.size()) changed_.emplace_back();
    changed_[level].insert(changed_[level].end(), lines.begin(), lines.end());

    for (size_t first = 0; first < lines.size(); first += lines_per_chunk) {
        std::vector<NumberedLine> chunk;
        for (size_t at = first; at < std::min(lines.size(), first + lines_per_chunk); ++at)
            chunk.push_back({lines[at], line_at(lines[at]).contents});
        tables_.chunks.push_back({number, chunk.front().number, chunk.back().number,
                                  writer_.append(encode_lines(chunk))});
    }
}

}  // namespace cycleprof
