#include "samples/perf/script_line.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cycleprof::perf {
namespace {

constexpr size_t none = std::string_view::npos;
/// perf pads each number after the event to this, which tells it from a symbol such as "add".
constexpr size_t column_width = 16;

/// Takes the next word off `text`.
std::string_view take_word(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(word.size());
    return word;
}

std::optional<u64> parse_hex(std::string_view text) {
    return parse_integer<u64>(text.substr(text.starts_with("0x") ? 2 : 0), 16);
}

/// "SECONDS.FRACTION:"
std::optional<u64> parse_time(std::string_view word) {
    const size_t point = word.find('.');
    if (point == none || !word.ends_with(':') || word.size() - point > 11) return std::nullopt;
    const std::string_view digits = word.substr(point + 1, word.size() - point - 2);
    const auto seconds = parse_integer<u64>(word.substr(0, point));
    auto fraction = parse_integer<u64>(digits);
    if (!seconds || !fraction) return std::nullopt;
    for (size_t count = digits.size(); count < 9; ++count) *fraction *= 10;
    return *seconds * 1'000'000'000 + *fraction;
}

/// Takes off the time, and the processor and the mode before it.
std::optional<u64> take_time(std::string_view& text) {
    std::string_view word = take_word(text);
    if (word.starts_with('[') && word.ends_with(']')) word = take_word(text);
    if (word.find_first_not_of("KUHGgMESp") == none) word = take_word(text);
    return parse_time(word);
}

bool parse_body(std::string_view text, ScriptLine& line) {
    constexpr std::string_view record = "PERF_RECORD_";
    if (const size_t start = text.find_first_not_of(' ');
        start != none && text.substr(start).starts_with(record)) {
        line.rest = text.substr(start + record.size());
        return true;
    }
    std::string_view word = take_word(text);
    line.period = parse_integer<u64>(word);
    if (line.period) word = take_word(text);
    if (word.size() < 2 || !word.ends_with(':')) return false;
    line.event = word.substr(0, word.size() - 1);
    line.rest = text;
    return true;
}

/// A symbol and a path may both hold blanks and brackets, but a path starts in few ways.
Frame frame_of(u64 address, std::string_view text) {
    Frame frame{address};
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    size_t open = std::min(text.find(" (/"), text.find(" (["));
    if (open == none && text.ends_with(')')) open = text.rfind(" (");
    if (const size_t close = text.rfind(')'); open != none && close != none && close > open)
        frame.module = text.substr(open + 2, close - open - 2);
    frame.symbol = trim(text.substr(0, open));
    if (const size_t plus = frame.symbol.rfind("+0x"); plus != none) {
        frame.symbol_offset = parse_hex(frame.symbol.substr(plus + 1));
        if (frame.symbol_offset) frame.symbol = frame.symbol.substr(0, plus);
    }
    if (frame.symbol == "[unknown]") frame.symbol = {};
    return frame;
}

/// A padded number, and the words up to the next.
struct Cell {
    std::string_view digits;
    std::string_view words;

    [[nodiscard]] bool is_source() const { return words.starts_with(" |"); }
    [[nodiscard]] bool has_name() const { return !is_source() && !trim(words).empty(); }
};

using Cells = std::array<Cell, 12>;

size_t split_cells(std::string_view text, Cells& cells) {
    size_t count = 0;
    while (!text.empty()) {
        const size_t before = text.size();
        const std::string_view word = take_word(text);
        if (before - text.size() >= column_width && count < cells.size() &&
            word.size() <= column_width && parse_integer<u64>(word, 16)) {
            cells[count++] = {word, text.substr(0, 0)};
        } else if (count != 0) {
            cells[count - 1].words = {cells[count - 1].words.data(), text.data()};
        }
    }
    return count;
}

}  // namespace

std::optional<Task> parse_task(std::string_view text) {
    const size_t slash = text.find_first_of("/:");
    const auto thread = parse_integer<i32>(text.substr(slash + 1));
    const auto process = slash == none ? -1 : parse_integer<i32>(text.substr(0, slash));
    if (!thread || !process) return std::nullopt;
    return Task{static_cast<u32>(*process), static_cast<u32>(*thread)};
}

std::optional<ScriptLine> parse_line(std::string_view line, bool may_lack_time) {
    // A command's name may hold blanks and numbers. The task is the number before the time.
    constexpr size_t most_words = 10;
    std::string_view text = line;
    for (size_t count = 0; count < most_words && !text.empty(); ++count) {
        const std::string_view command = line.substr(0, line.size() - text.size());
        const std::string_view word = take_word(text);
        const std::optional<Task> task = parse_task(word);
        if (!task) continue;
        std::string_view body = text;
        const std::optional<u64> time = take_time(body);
        const bool is_timeless =
            (count == 0 && word.find('/') != none) || (may_lack_time && count != 0);
        ScriptLine parsed{trim(command), *task, time.value_or(0)};
        if ((time || is_timeless) && parse_body(time ? body : text, parsed)) return parsed;
    }
    return std::nullopt;
}

std::optional<Frame> parse_frame(std::string_view line) {
    if (!line.starts_with('\t')) return std::nullopt;
    line.remove_prefix(1);
    const std::optional<u64> address = parse_hex(take_word(line));
    return address ? std::optional(frame_of(*address, line)) : std::nullopt;
}

Columns parse_columns(std::string_view rest, bool has_place, bool may_have_address) {
    Cells cells;
    size_t count = split_cells(rest, cells);
    Columns columns;
    if (has_place && count != 0) {
        // A physical address or a page's size may follow the place.
        size_t place = count - 1;
        for (size_t at = 0; at < count; ++at)
            if (cells[at].has_name()) place = at;
        columns.place = frame_of(*parse_hex(cells[place].digits), cells[place].words);
        count = place;
    }
    size_t at = 0;
    if (at < count && may_have_address && !cells[at].is_source())
        columns.address = *parse_hex(cells[at++].digits);
    if (at < count && cells[at].is_source()) columns.source = *parse_hex(cells[at++].digits);
    if (at < count) columns.weight = parse_integer<u64>(cells[at].digits).value_or(0);
    return columns;
}

std::optional<MapRecord> parse_map(std::string_view rest) {
    const size_t end = rest.find("]: ");
    if (end == none) return std::nullopt;
    const std::string_view head = rest.substr(0, end);
    const auto task = parse_task(between(head, " ", ":"));
    const auto start = parse_hex(between(head, "[", "("));
    const auto size = parse_hex(between(head, "(", ")"));
    const auto offset = parse_hex(between(head, "@ ", " "));
    rest.remove_prefix(end + 3);
    const std::string_view permissions = take_word(rest);
    if (!task || !start || !size || !offset || rest.empty()) return std::nullopt;
    return MapRecord{*task,
                     {{*start}, *size},
                     *offset,
                     permissions.find('x') != none,
                     between(head, "<", ">"),
                     rest.substr(1)};
}

std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
    const size_t start = text.find(open);
    if (start == none) return {};
    text.remove_prefix(start + open.size());
    return text.substr(0, text.find(close));
}

}  // namespace cycleprof::perf
