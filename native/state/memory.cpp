#include "state/memory.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace cycleprof {
namespace {

constexpr u64 line_size = MemoryLine::size;

}  // namespace

Memory::Reading Memory::take(const StaticOp& op, const Execution& record, const Values& values,
                             const Registers& registers, RecordIndex index) {
    if (op.flow == Flow::system_call && background_.is_guessed())
        for (const ResetMemory& written : system_calls_.writes_of(registers, values))
            apply(written, index + 1);
    Reading reading = Reading::none;
    for_each_effect(isa_, op, record, values, registers, [&](const MemoryEffect& effect) {
        reading = std::max(reading, take_effect(effect, op, values));
    });
    return reading;
}

inline Memory::Reading Memory::take_effect(MemoryEffect effect, const StaticOp& op,
                                           const Values& values) {
    const std::optional<u64> held =
        effect.before || effect.needs_old_value ? read(effect.range) : std::nullopt;
    Reading reading = Reading::none;
    if (effect.before) {
        const bool agrees =
            held == low_bits(*effect.before, static_cast<unsigned>(effect.range.size) * 8);
        reading = agrees ? Reading::predicted : held ? Reading::contradicted : Reading::revealing;
        if (!agrees) write(effect.range, effect.before);
    }
    if (effect.needs_old_value && held) effect.after = atomic_result(op, values, *held);
    if (effect.changes) write(effect.range, effect.after);
    return reading;
}

void Memory::apply(const SetBytes& change) {
    change.for_each_word([&](AddressRange range, u64 word) { write(range, word); });
}

void Memory::apply(const ResetMemory& written, RecordIndex since) {
    const AddressRange range = written.range;
    if (range.size == 0) return;
    const MemoryReset reset{since, range, written.contents};
    const u64 first = range.start.value / line_size;
    const u64 last = (range.end().value - 1) / line_size;
    const bool is_reset = !background_.is_guessed() || SystemCalls::is_reset(written);
    const auto overwrite = [&](u64 number) {
        const u64 mask = bytes_within(number, range) & ~background_.read_only_bytes(number);
        if (written.contents != Contents::unknown || (line(number).known & mask) != 0)
            background_.apply(reset, number, mask, change(number));
    };
    if (!is_reset || last - first < lines_.size()) {
        for (u64 number = first; number <= last; ++number)
            if (!is_reset || lines_.contains(number)) overwrite(number);
    } else {
        for (const auto& [number, line] : lines_)
            if (number >= first && number <= last) overwrite(number);
    }
    if (!is_reset) return;
    resets_.push_back(reset);
    latest_resets_.assign(range, reset);
}

Memory::Line& Memory::line_at(u64 number) {
    auto& [held, recent] = recent_[number % recent_.size()];
    if (held == number && recent != nullptr) return *recent;
    Line*& line = lines_[number];
    if (line == nullptr) {
        std::vector<MemoryReset> resets;
        latest_resets_.for_each_in({{number * line_size}, line_size},
                                   [&](AddressRange piece, const MemoryReset& reset) {
                                       resets.push_back({reset.since, piece, reset.contents});
                                   });
        line = &stored_.emplace_back(Line{background_.line(number, resets)});
    }
    held = number;
    return *(recent = line);
}

MemoryLine& Memory::change(u64 number) {
    Line& line = line_at(number);
    if (!line.has_changed) changed_.push_back(number);
    line.has_changed = true;
    return line.contents;
}

std::optional<u64> Memory::read(AddressRange range) {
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

void Memory::write(AddressRange range, std::optional<u64> value) {
    if (const u64 at = range.start.value % line_size;
        value && range.size == sizeof(u64) && at + range.size <= line_size) {
        MemoryLine& line = change(range.start.value / line_size);
        std::memcpy(line.bytes.data() + at, &*value, sizeof(u64));
        line.known |= u64{0xff} << at;
        return;
    }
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

std::vector<u64> Memory::take_changed() {
    for (const u64 number : changed_) line_at(number).has_changed = false;
    return std::exchange(changed_, {});
}

}  // namespace cycleprof
