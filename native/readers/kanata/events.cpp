#include "readers/kanata/events.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "input/byte_masks.h"

namespace cycleprof::kanata {
namespace {

using Kind = Event::Kind;

u32 pack_letters(const char* letters, size_t length) {
    u32 packed = 0;
    std::memcpy(&packed, letters, sizeof packed);
    return static_cast<u32>(low_bits(packed, static_cast<unsigned>(length) * 8));
}

bool is_end_of_main_stage(const char* line) {
    return line[1] == '\t' && std::memcmp(line + 2 + read_digits(line + 2).count, "\t0\t", 3) == 0;
}

}  // namespace

/// A cursor over one line's fields. Any field that cannot be read marks the line as bad.
class Scanner::Line {
public:
    Line(const char* chunk, const char* start, const char* end)
        : chunk_(chunk), start_(start), at_(start + 2), end_(end) {}

    [[nodiscard]] char command() const { return start_[1] == '\t' ? start_[0] : '\0'; }
    [[nodiscard]] bool is_bad() const { return bad_; }
    [[nodiscard]] std::string_view whole() const { return {start_, end_}; }

    /// Reads a number and the tab after it.
    u32 number() {
        const Digits digits = read_digits(at_);
        at_ += digits.count;
        if (digits.count == 0 || digits.count == 8 || *at_ != '\t') [[unlikely]]
            return unusual_number(digits.count);
        ++at_;
        return digits.value;
    }

    u32 last_number() {
        const Digits digits = read_digits(at_);
        at_ += digits.count;
        if (digits.count == 0 || digits.count == 8 || at_ != end_) [[unlikely]]
            return unusual_number(digits.count);
        return digits.value;
    }

    /// The rest of the line, less trailing blanks.
    [[nodiscard]] std::string_view rest() const {
        const char* end = end_;
        while (end > at_ && static_cast<unsigned char>(end[-1]) <= ' ') --end;
        return {std::min(at_, end), end};
    }

    void refer_to(std::string_view text, Event& event) const {
        event.offset = static_cast<u32>(text.data() - chunk_);
        event.length = static_cast<u16>(std::min<size_t>(text.size(), 0xffff));
    }

private:
    /// Long, padded with blanks, or no number at all.
    u32 unusual_number(size_t digits_passed) {
        const char* from = std::min(at_ - digits_passed, end_);
        const char* to = std::find(from, end_, '\t');
        const auto value = parse_integer<i64>(trim({from, to}));
        bad_ |= !value || *value < 0;
        at_ = to == end_ ? end_ : to + 1;
        return static_cast<u32>(value.value_or(0));
    }

    const char* chunk_;
    const char* start_;
    const char* at_;
    const char* end_;
    bool bad_ = false;
};

Scanner::Scanner(std::span<const StageName> stages) {
    // Looks for a multiplier that gives each name a slot of its own.
    const auto place = [&](const StageName& entry) {
        std::array<char, 4> letters{};
        entry.name.copy(letters.data(), letters.size());
        const u32 packed = std::bit_cast<u32>(letters);
        StageSlot& slot = stages_[slot_of(packed)];
        if (slot.letters != 0 && slot.letters != packed) return false;
        slot = {packed, entry.stage};
        return true;
    };
    while (!std::ranges::all_of(stages, place)) {
        stages_ = {};
        multiplier_ = multiplier_ * 1664525 + 1013904223;
    }
}

inline Stage Scanner::find_stage(const char* name, size_t length) const {
    if (length - 1 >= 4) return Stage::ignored;
    const u32 letters = pack_letters(name, length);
    const StageSlot& slot = stages_[slot_of(letters)];
    return slot.letters == letters ? slot.stage : Stage::ignored;
}

/// Returns whether the line matters.
[[gnu::always_inline]] inline bool Scanner::read_command(Line& line, Event& event,
                                                         const Event& previous) const {
    const char command = line.command();
    if (command == 'S' || command == 'E') {
        event.id = line.number();
        const u32 lane = line.number();
        if (lane != 0) {
            event.kind = command == 'S' ? Kind::stall_begin : Kind::stall_end;
            return lane == 1;
        }
        const std::string_view name = line.rest();
        event.kind = Kind::stage;
        event.stage = find_stage(name.data(), name.size());
        return command == 'S' && event.stage != Stage::ignored;
    }
    switch (command) {
        case 'W':
            event.kind = Kind::wake;
            event.id = line.number();
            event.argument = line.number();
            return previous.kind != Kind::wake || previous.id != event.id ||
                   previous.argument != event.argument;
        case 'C':
            event.kind = Kind::advance;
            event.argument = line.last_number();
            return true;
        case 'I':
            event.kind = Kind::begin;
            event.id = line.number();
            line.number();
            event.argument = line.last_number();
            return true;
        case 'L': {
            event.id = line.number();
            const u32 type = line.number();
            event.kind = type == 0 ? Kind::label : Kind::detail;
            line.refer_to(line.rest(), event);
            return type <= 1;
        }
        case 'R':
            event.id = line.number();
            line.number();
            event.kind = line.last_number() == 0 ? Kind::retire : Kind::flush;
            return true;
        default: break;
    }
    const std::string_view text = trim(line.whole());
    const bool sets_cycle = text.starts_with("C=\t");
    event.kind = sets_cycle ? Kind::set_cycle : Kind::foreign;
    if (text.empty() || text.starts_with("Kanata")) return false;
    line.refer_to(sets_cycle ? text.substr(3) : text, event);
    return true;
}

void Scanner::scan(const TextChunk& chunk, ScannedChunk& scanned) const {
    const std::string_view text = chunk.text();
    scanned.events.clear();
    scanned.lines = 0;
    Event previous{};
    const char* start = text.data();
    for (size_t window = 0; window < text.size(); window += 64) {
        u64 newlines = find_in_64_bytes(text.data() + window, '\n');
        if (text.size() - window < 64)
            newlines = low_bits(newlines, static_cast<unsigned>(text.size() - window));
        for (; newlines != 0; newlines &= newlines - 1) {
            const char* end = text.data() + window + std::countr_zero(newlines);
            ++scanned.lines;
            // A third of all lines end a stage of lane 0, which the next stage's start implies.
            if (start[0] != 'E' || !is_end_of_main_stage(start)) {
                Line line(text.data(), start, end);
                Event event{};
                event.offset = static_cast<u32>(start - text.data());
                const bool matters = read_command(line, event, previous);
                if (line.is_bad()) event.kind = Kind::malformed;
                if (matters || line.is_bad()) scanned.events.push_back(previous = event);
            }
            start = end + 1;
        }
    }
}

bool has_header(std::string_view head) {
    // A simulator's or its program's own output may come first.
    for (const std::string_view line : split(head, '\n'))
        if (line.starts_with("Kanata") && parse_integer<u32>(trim(line.substr(6)), 16)) return true;
    return false;
}

}  // namespace cycleprof::kanata
