#include "readers/kanata/events.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "input/byte_masks.h"

namespace cycleprof::kanata {
namespace {

using Kind = Event::Kind;

/// Lines in 64 bytes.
constexpr size_t usual_most = 6;

/// A line's first two and last four bytes. They tell which stage of lane 0 it starts or ends.
u64 outline_of(const char* start, const char* newline) {
    return load<u16>(start) | u64{load<u32>(newline - 4)} << 32;
}

/// Lists the place after each newline from `from` on, with few branches, and returns their number.
template <typename Search>
size_t find_line_starts(std::string_view text, size_t from, std::span<u32> starts) {
    size_t count = 0;
    for (size_t window = from; window < text.size(); window += 64) {
        u64 newlines = Search::find_in_64_bytes(text.data() + window, '\n');
        if (text.size() - window < 64)
            newlines = low_bits(newlines, static_cast<unsigned>(text.size() - window));
        // Writing a fixed number, some of them in vain, beats a loop of unpredictable length.
        u32* out = starts.data() + count;
        count += std::popcount(newlines);
        do {
#pragma GCC unroll 6
            for (size_t step = 0; step < usual_most; ++step) {
                *out++ =
                    static_cast<u32>(window + 1) + static_cast<u32>(std::countr_zero(newlines));
                newlines &= newlines - 1;
            }
        } while (newlines != 0);
    }
    return count;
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

Scanner::Scanner(std::span<const StageName> stages) : names_(stages) {
    const auto place = [](std::array<Outline, 256>& table, size_t slot, Outline outline) {
        return std::exchange(table[slot], outline).bytes == Outline{}.bytes;
    };
    const auto place_lines_of = [&](const StageName& entry) {
        // An outline has room for a short name only, and the tables for a few.
        constexpr ptrdiff_t most_outlines = 20;
        if (entry.name.size() > 3 || &entry - stages.data() >= most_outlines) return true;
        const auto outline = [&](char command) {
            const std::string line = command + ("\t1\t0\t" + std::string(entry.name));
            return outline_of(line.data(), line.data() + line.size());
        };
        const u64 start = outline('S');
        const u64 end = outline('E');
        return place(entry.stage == Stage::ignored ? dull_ : starts_, slot_of(start),
                     {start, entry.stage}) &&
               place(dull_, slot_of(end), {end, Stage::ignored});
    };
    // Looks for a multiplier that gives each outline a slot of its own.
    while (!std::ranges::all_of(stages, place_lines_of)) {
        dull_ = starts_ = {};
        multiplier_ = multiplier_ * 6364136223846793005 + 1442695040888963407;
    }
}

/// Returns whether the line matters.
[[gnu::always_inline]] inline bool Scanner::read_command(Line& line, Event& event) const {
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

/// Half of all lines end a stage or start one that we do not follow, in an order that no branch
/// predictor learns. This sifts them out with no branch, and gives a bit for each line that is
/// left.
inline u64 Scanner::sift(const char* text, std::span<const u32> starts) const {
    u64 left = 0;
    for (size_t line = starts.size() - 1; line > 0; --line) {
        const u64 outline = outline_of(text + starts[line - 1], text + starts[line] - 1);
        left = left * 2 + (dull_[slot_of(outline)].bytes != outline ? 1 : 0);
    }
    return left;
}

inline void Scanner::read_line(const char* text, u32 start, u32 end, Event*& out) const {
    const u64 outline = outline_of(text + start, text + end);
    if (const Outline& known = starts_[slot_of(outline)]; known.bytes == outline) {
        const Digits id = read_digits(text + start + 2);
        if (id.count != 0 && std::memcmp(text + start + 2 + id.count, "\t0\t", 3) == 0) {
            *out++ = {Kind::stage, known.stage, 0, start, id.value, 0};
            return;
        }
    }
    Line line(text, text + start, text + end);
    *out = {.offset = start};
    const bool matters = read_command(line, *out);
    if (line.is_bad()) out->kind = Kind::malformed;
    if (matters || line.is_bad()) ++out;
}

template <typename Search>
inline void Scanner::scan_with(const TextChunk& chunk, ScannedChunk& scanned) const {
    // A piece of text is gone over three times, and must stay in the first-level cache meanwhile.
    constexpr size_t piece_size = 8192;
    std::array<u32, 1 + piece_size + usual_most> starts;
    starts[0] = 0;
    const std::string_view text = chunk.text();
    scanned.lines = 0;
    size_t count = 0;
    for (size_t piece = 0; piece < text.size(); piece += piece_size) {
        const size_t lines = find_line_starts<Search>(text.substr(0, piece + piece_size), piece,
                                                      std::span(starts).subspan(1));
        if (scanned.storage.size() < count + lines) scanned.storage.resize(2 * (count + lines));
        Event* out = scanned.storage.data() + count;
        for (size_t first = 0; first < lines; first += 64) {
            const std::span some =
                std::span(starts).subspan(first, std::min<size_t>(lines - first, 64) + 1);
            for (u64 left = sift(text.data(), some); left != 0; left &= left - 1) {
                const auto line = static_cast<size_t>(std::countr_zero(left));
                const char* start = text.data() + some[line];
                const u32 length = some[line + 1] - some[line];
                // A wake-up is logged once for each scheduler. The last of them will do.
                if (*start == 'W' && some[line + 1] < text.size() &&
                    Search::first_difference(start, start + length) >= length)
                    continue;
                read_line(text.data(), some[line], some[line + 1] - 1, out);
            }
        }
        count = static_cast<size_t>(out - scanned.storage.data());
        starts[0] = starts[lines];
        scanned.lines += static_cast<u32>(lines);
    }
    scanned.events = std::span(scanned.storage).first(count);
}

#ifdef __x86_64__
[[gnu::flatten]] CYCLEPROF_AVX2 void Scanner::scan_with_avx2(const TextChunk& chunk,
                                                             ScannedChunk& scanned) const {
    scan_with<Avx2Search>(chunk, scanned);
}
#endif

void Scanner::scan(const TextChunk& chunk, ScannedChunk& scanned) const {
#ifdef __x86_64__
    if (can_use_avx2()) return scan_with_avx2(chunk, scanned);
#endif
    scan_with<PortableSearch>(chunk, scanned);
}

bool has_header(std::string_view head) {
    // A simulator's or its program's own output may come first.
    for (const std::string_view line : split(head, '\n'))
        if (line.starts_with("Kanata") && parse_integer<u32>(trim(line.substr(6)), 16)) return true;
    return false;
}

}  // namespace cycleprof::kanata
