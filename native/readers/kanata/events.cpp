#include "readers/kanata/events.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "input/byte_masks.h"
#include "input/line_starts.h"
#include "readers/cursor.h"

namespace cycleprof::kanata {
namespace {

using Kind = Event::Kind;

/// What both Onikiri and RSD call a stall in lane 1.
constexpr std::string_view stall_name = "stl";
constexpr u64 no_outline = ~u64{0};

/// A line's first two and last four bytes. They tell which stage of lane 0 it starts or ends.
u64 outline_of(const char* start, const char* newline) {
    return load<u16>(start) | u64{load<u32>(newline - 4)} << 32;
}

/// Reads a line of the commonest forms of `I`, `L`, `R` and `C`, and returns whether it was one.
inline bool read_common(const char* text, u32 start, u32 next, Event& event) {
    const char* line = text + start;
    const char* newline = text + next - 1;
    const Digits first = read_digits(line + 2);
    const char* rest = line + 2 + first.count;
    if (line[1] != '\t' || first.count - 1 >= most_digits - 1) return false;
    const auto id = static_cast<u32>(first.value);
    if (line[0] == 'L') {
        const u32 type = load<u32>(rest) << 8;
        const bool is_label = type == load<u32>("\0\t0\t");
        event = {is_label ? Kind::label : Kind::detail,
                 {},
                 static_cast<u16>(newline - rest - 3),
                 static_cast<u32>(rest + 3 - text),
                 id};
        return (is_label || type == load<u32>("\0\t1\t")) && newline[-1] > ' ' &&
               newline - rest <= 0xffff;
    }
    if (line[0] == 'C') {
        event = {Kind::advance, {}, 0, start, static_cast<u32>(first.value >> 32), id};
        return rest == newline;
    }
    const u32 last = static_cast<u8>(newline[-1] - '0');
    event = {line[0] == 'I' ? Kind::begin
             : last == 0    ? Kind::retire
                            : Kind::flush,
             {},
             0,
             start,
             id,
             line[0] == 'I' ? last : 0};
    return (line[0] == 'I' || line[0] == 'R') && last <= 9 && rest[0] == '\t' &&
           newline[-2] == '\t' && newline - rest > 3;
}

/// For `count` from 1 to 8. False if they are not all digits.
inline bool read_known_digits(const char* text, u32 count, u64& value) {
    const u64 word = (load<u64>(text) ^ each_byte * '0') << (64 - count * 8);
    value = value_of_digits(word);
    return non_digits(word) == 0;
}

inline bool read_id(const char* text, u32 count, u64& value) {
    if (count - 1 < 8) return read_known_digits(text, count, value);
    u64 high = 0;
    if (count - 9 >= 7 || !read_known_digits(text, count - 8, high) ||
        !read_known_digits(text + count - 8, 8, value))
        return false;
    value += high * 100'000'000;
    return true;
}

}  // namespace

/// A cursor over one line's fields. Any field that cannot be read marks the line as bad.
class Scanner::Line {
public:
    explicit Line(const char* chunk, std::string_view text)
        : chunk_(chunk), whole_(trim(text)), cursor_(whole_.substr(whole_.empty() ? 0 : 1)) {}

    [[nodiscard]] char command() const {
        return whole_.size() > 1 && is_blank(whole_[1]) ? whole_[0] : '\0';
    }
    [[nodiscard]] bool is_bad() const { return bad_; }
    [[nodiscard]] std::string_view whole() const { return whole_; }

    /// Fields may be padded, and have blanks between them in place of tabs.
    u64 wide_number() {
        constexpr size_t most_digits = 18;
        cursor_.skip_blanks();
        const size_t before = cursor_.rest().size();
        u64 value = 0;
        bad_ |= !cursor_.number(value) || before - cursor_.rest().size() > most_digits ||
                (!cursor_.at_end() && !is_blank(cursor_.rest()[0]));
        return value;
    }

    u32 number() { return static_cast<u32>(wide_number()); }

    [[nodiscard]] std::string_view rest() const { return trim(cursor_.rest()); }

    void refer_to(std::string_view text, Event& event) const {
        event.offset = static_cast<u32>((text.empty() ? whole_.data() : text.data()) - chunk_);
        event.length = static_cast<u16>(std::min<size_t>(text.size(), 0xffff));
    }

private:
    static bool is_blank(char letter) { return letter == '\t' || letter == ' '; }

    const char* chunk_;
    std::string_view whole_;
    LineCursor cursor_;
    bool bad_ = false;
};

Scanner::Scanner(std::span<const StageName> stages) : names_(stages) {
    const auto place = [&](char command, char lane, std::string_view name, Kind kind, Stage stage) {
        const std::string after_id = std::string{'\t', lane, '\t'} + std::string(name) + '\n';
        const std::string line = std::string{command, '\t', '1'} + after_id;
        const u64 outline = outline_of(line.data(), &line.back());
        const size_t slot = slot_of(outline);
        if (kind == Kind::stage && stage == Stage::ignored)
            return std::exchange(dull_[slot], outline) == no_outline;
        const size_t unused_bits = 64 - after_id.size() * 8;
        const Usual usual{load<u64>((after_id + "        ").data()) << unused_bits,
                          ~u64{0} << unused_bits,
                          kind,
                          stage,
                          load<u16>(line.data()),
                          static_cast<u32>(line.size() - 1)};
        return std::exchange(usual_[slot], usual).overhead == 0;
    };
    const auto place_lines_of = [&](const StageName& entry) {
        // An outline has room for a short name only, and the tables for a few.
        constexpr ptrdiff_t most_outlines = 20;
        if (entry.name.empty() || entry.name.size() > 3 ||
            &entry - stages.data() >= most_outlines || entry.name == stall_name ||
            &*std::ranges::find(stages, entry.name, &StageName::name) != &entry)
            return true;
        return place('S', '0', entry.name, Kind::stage, entry.stage) &&
               place('E', '0', entry.name, Kind::stage, Stage::ignored);
    };
    // Looks for a multiplier that gives each outline a slot of its own.
    do {
        dull_.fill(no_outline);
        usual_ = {};
        multiplier_ = multiplier_ * 6364136223846793005 + 1442695040888963407;
    } while (!place('S', '1', stall_name, Kind::stall_begin, Stage::ignored) ||
             !place('E', '1', stall_name, Kind::stall_end, Stage::ignored) ||
             !std::ranges::all_of(stages, place_lines_of));
}

/// Returns whether the line matters.
bool Scanner::read_command(Line& line, Event& event) const {
    const char command = line.command();
    if (command == 'S' || command == 'E') {
        event.id = line.number();
        const u32 lane = line.number();
        if (lane != 0) {
            event.kind = command == 'S' ? Kind::stall_begin : Kind::stall_end;
            return lane == 1;
        }
        const auto named = std::ranges::find(names_, line.rest(), &StageName::name);
        event.kind = Kind::stage;
        event.stage = named == names_.end() ? Stage::ignored : named->stage;
        return command == 'S' && event.stage != Stage::ignored;
    }
    switch (command) {
        case 'W':
            event.kind = Kind::wake;
            event.id = line.number();
            event.argument = line.number();
            return true;
        case 'C': {
            const u64 cycles = line.wide_number();
            event = {Kind::advance,           {}, 0, event.offset, static_cast<u32>(cycles >> 32),
                     static_cast<u32>(cycles)};
            return true;
        }
        case 'I':
            event.kind = Kind::begin;
            event.id = line.number();
            line.number();
            event.argument = line.number();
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
            event.kind = line.number() == 0 ? Kind::retire : Kind::flush;
            return true;
        default: break;
    }
    const std::string_view text = line.whole();
    const bool sets_cycle = text.starts_with("C=");
    event.kind = sets_cycle ? Kind::set_cycle : Kind::foreign;
    if (text.empty() || text.starts_with("Kanata")) return false;
    line.refer_to(sets_cycle ? text.substr(2) : text, event);
    return true;
}

/// Returns the end of the line's events, of which there is one at most.
[[gnu::noinline]] Event* Scanner::read_any(const char* text, Sifted sifted, Event* out) const {
    Line line(text, {text + sifted.start, text + sifted.next - 1});
    *out = {.offset = sifted.start};
    const bool matters = read_command(line, *out);
    if (line.is_bad()) out->kind = Kind::malformed;
    return matters || line.is_bad() ? out + 1 : out;
}

/// Half of all lines end a stage or start one that we do not follow, in an order that no branch
/// predictor learns. This sifts them out with no branch.
[[gnu::noinline]] Scanner::Sifted* Scanner::sift(const char* text, std::span<const u32> starts,
                                                 Sifted* out) const {
    const u64 multiplier = multiplier_;
    u32 start = starts.front();
#pragma GCC unroll 4
    for (const u32 next : starts.subspan(1)) {
        const u64 outline = outline_of(text + start, text + next - 1);
        const u64 slot = outline * multiplier >> 56;
        *out = {std::exchange(start, next), next, static_cast<u32>(slot)};
        out += dull_[slot] != outline ? 1 : 0;
    }
    return out;
}

/// Onikiri logs a cycle's wake-ups once for each scheduler, so of a run of such lines only the last
/// part is read. `repeats` is the most that a run has had.
[[gnu::noinline]] Event* Scanner::read_wakes(const char* text, std::span<const Sifted> lines,
                                             Event* out, size_t& repeats) const {
    constexpr size_t most_repeats = 8;
    const auto count = static_cast<u32>(lines.size());
    const auto recurs = [&](size_t times) {
        const u32 period = count / static_cast<u32>(times);
        if (period * times != count) return false;
        const u32 rest = lines.back().next - lines[period].start;
        return lines[count - period].start - lines[0].start == rest &&
               std::memcmp(text + lines[0].start, text + lines[period].start, rest) == 0;
    };
    size_t times = repeats;
    if (times == 1 || !recurs(times))
        for (times = std::min<size_t>(count, most_repeats); times > 1 && !recurs(times);) --times;
    repeats = std::max(repeats, times);
    for (const Sifted& line : lines.last(count / static_cast<u32>(times))) {
        // The two ids are mostly of one length.
        const char* at = text + line.start + 2;
        const u32 digits = (line.next - line.start - 6) / 2;
        u64 id = 0;
        u64 producer = 0;
        if (read_id(at, digits, id) && at[digits] == '\t' &&
            read_id(at + digits + 1, digits, producer) && at[2 * digits + 1] == '\t') {
            *out++ = {
                Kind::wake, {}, 0, line.start, static_cast<u32>(id), static_cast<u32>(producer)};
        } else {
            out = read_any(text, line, out);
        }
    }
    return out;
}

[[gnu::noinline]] Event* Scanner::read_lines(const char* text, std::span<const Sifted> lines,
                                             Event* out, size_t& wake_repeats) const {
    const Sifted* const end = lines.data() + lines.size();
    for (const Sifted* line = lines.data(); line != end; ++line) {
        const auto [start, next, slot] = *line;
        const Usual& usual = usual_[slot];
        const u16 command = load<u16>(text + start);
        u64 id = 0;
        if (command == usual.command &&
            (load<u64>(text + next - 8) & usual.tail_mask) == usual.tail &&
            read_id(text + start + 2, next - start - usual.overhead, id)) {
            *out++ = {usual.kind, usual.stage, 0, start, static_cast<u32>(id)};
        } else if (command == load<u16>("W\t")) {
            const Sifted* first = line;
            while (line + 1 != end && load<u16>(text + line[1].start) == command) ++line;
            out = read_wakes(text, {first, line + 1}, out, wake_repeats);
        } else {
            out = read_common(text, start, next, *out) ? out + 1 : read_any(text, *line, out);
        }
    }
    return out;
}

void Scanner::scan(const TextChunk& chunk, ScannedChunk& scanned) const {
    const char* text = chunk.text().data();
    std::array<Sifted, LineStarts::piece_size> sifted;
    scanned.lines = 0;
    size_t count = 0;
    size_t wake_repeats = 1;
    for (LineStarts lines(chunk.text()); lines.next_piece();) {
        scanned.lines += static_cast<u32>(lines.starts().size() - 1);
        const std::span left(sifted.data(), sift(text, lines.starts(), sifted.data()));
        if (scanned.storage.size() < count + left.size())
            scanned.storage.resize(2 * (count + left.size()));
        Event* events = scanned.storage.data();
        count = static_cast<size_t>(read_lines(text, left, events + count, wake_repeats) - events);
    }
    scanned.events = std::span(scanned.storage).first(count);
}

Fields fields_of(std::string_view line) {
    Fields fields;
    LineCursor cursor(line);
    for (std::string_view& field : std::span(fields).first(3)) {
        cursor.skip_blanks();
        field = cursor.rest().substr(0, cursor.rest().find_first_of(" \t\r"));
        cursor.take(field);
    }
    fields[3] = trim(cursor.rest());
    return fields;
}

bool has_stage(std::string_view head, std::string_view name) {
    return std::ranges::any_of(split(head, '\n'), [&](std::string_view line) {
        const Fields fields = fields_of(line);
        return fields[0] == "S" && fields[3] == name;
    });
}

bool has_header(std::string_view head) {
    // A simulator's or its program's own output may come first.
    for (const std::string_view line : split(head, '\n'))
        if (line.starts_with("Kanata") && parse_integer<u32>(trim(line.substr(6)), 16)) return true;
    return false;
}

bool is_log(std::string_view head) {
    if (has_header(head)) return true;
    const std::vector<std::string_view> lines = split(head, '\n');
    const auto commands = std::ranges::count_if(lines, [](std::string_view line) {
        const Fields fields = fields_of(line);
        return fields[0].size() == 1 &&
               std::string_view("ILSERWC").find(fields[0]) != std::string_view::npos &&
               parse_integer<u64>(fields[1]);
    });
    return commands > 2 && commands * 2 > std::ssize(lines);
}

}  // namespace cycleprof::kanata
