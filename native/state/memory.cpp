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
    if (op.flow == Flow::system_call)
        for (const SystemWrite& written : system_calls_.writes_of(registers, values))
            apply(written, index + 1);
    return record.is(Record::has_address) ? take_access(op, record, values) : Reading::none;
}

Memory::Reading Memory::take_access(const StaticOp& op, const Execution& record,
                                    const Values& values) {
    MemoryEffect effect = effect_of_access(isa_, op, record, values);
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

void Memory::apply(const SystemWrite& system_write, RecordIndex since) {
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
    if (is_reset) resets_.push_back({since, range, system_write.is_zero ? 1U : 0U});
}

Memory::Line& Memory::line_at(u64 number) {
    const auto found = lines_.find(number);
    if (found != lines_.end()) return *found->second;
    return *(lines_[number] = &stored_.emplace_back(Line{background_.line(number, resets_)}));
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
