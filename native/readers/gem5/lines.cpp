#include "readers/gem5/lines.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/text.h"
#include "input/line_starts.h"
#include "readers/gem5/gem5.h"

namespace cycleprof::gem5 {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view pipe_view = "O3PipeView:";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Reads "  500: system.cpu: ", with the flag's name in between under FmtFlag.
bool read_prefix(LineCursor& cursor, Tick& tick, std::string_view& name) {
    cursor.skip_blanks();
    if (!cursor.number(tick) || !cursor.take(": ")) return false;
    name = cursor.until_distant(' ');
    const bool is_flag = name.size() > 1 && name[0] >= 'A' && name[0] <= 'Z' &&
                         name.ends_with(':') && name.find('.') == npos;
    if (is_flag && cursor.take(" ")) name = cursor.until(' ');
    if (name.ends_with(':')) name.remove_suffix(1);
    cursor.take(" ");
    return true;
}

/// As against a word of the program's own output, which may follow a number and a colon too.
bool is_component(std::string_view name) {
    return name == "system" || (name.find('.') != npos && name[0] >= 'A');
}

/// Where a line of the trace starts after output that had no newline; `npos` if none does. That
/// output may end in digits, so the tick is taken to be the one that is nearest to `latest`.
size_t find_joined_line(std::string_view line, Tick latest) {
    constexpr size_t tick_width = 7;
    if (const size_t at = line.find(pipe_view); at != npos) return at;
    for (size_t end = line.find(": ", tick_width); end != npos; end = line.find(": ", end + 1)) {
        size_t best = npos;
        Tick least = 0;
        for (size_t at = end - tick_width; at != 0 && end - at < 20; --at) {
            LineCursor cursor(line.substr(at));
            Tick tick = 0;
            std::string_view name;
            if (!read_prefix(cursor, tick, name) || !is_component(name)) break;
            const Tick distance = std::max(tick, latest) - std::min(tick, latest);
            if (best == npos || distance < least) std::tie(best, least) = std::pair(at, distance);
            if (!is_digit(line[at])) break;
        }
        if (best != npos && (latest != 0 || line[best] == ' ')) return best;
    }
    return npos;
}

/// A last line that had no newline may have lost digits. It is kept if its last number shows that
/// it has not: none starts with 0, and a sequence number that was cut would be less than the one
/// before.
std::string_view whole_lines(std::string_view text) {
    constexpr std::string_view sequence = "FetchSeq=";
    const std::string_view before = text.substr(0, text.substr(0, text.size() - 1).rfind('\n') + 1);
    const auto last_sequence = [&](std::string_view lines) -> std::optional<u64> {
        const size_t at = lines.rfind(sequence);
        if (at == npos) return std::nullopt;
        lines.remove_prefix(at + sequence.size());
        return parse_integer<u64>(lines.substr(0, lines.find_first_of(" \r\n")));
    };
    const std::optional<u64> previous = last_sequence(before);
    const bool is_whole = text.ends_with(":store:0\n") ||
                          (previous && last_sequence(text.substr(before.size())) > previous);
    return is_whole ? text : before;
}

/// Reads "0x1f", or a vector's bytes as they are in memory: "[00112233_44556677]".
void read_data(LineCursor& cursor, Outcome& outcome) {
    if (cursor.take("0x") || !cursor.take("[")) {
        outcome.data_words = cursor.number<16>(outcome.data[0]) ? 1 : 0;
        return;
    }
    size_t groups = 0;
    for (u64 group = 0; groups < 4 && cursor.number<16>(group); ++groups) {
        outcome.data[groups / 2] |= u64{__builtin_bswap32(static_cast<u32>(group))}
                                    << groups % 2 * 32;
        cursor.take("_");
    }
    outcome.data_words = static_cast<u8>(groups / 2);
    cursor.pass("]");
}

void read_results(std::string_view text, Outcome& outcome) {
    LineCursor cursor(text);
    for (cursor.skip_blanks(); !cursor.at_end(); cursor.skip_blanks()) {
        if (cursor.take("D=")) {
            read_data(cursor, outcome);
        } else if (cursor.take("A=0x")) {
            outcome.has_address = cursor.number<16>(outcome.address.value);
        } else if (cursor.take("FetchSeq=")) {
            cursor.number(outcome.sequence);
        } else if (cursor.take("Predicated False")) {
            outcome.is_annulled = true;
        } else {
            cursor.until(' ');
        }
    }
}

/// Reads "0x400780 @sum+32. 1", whose last number is the micro-op's.
bool read_place(std::string_view place, Executed& line) {
    LineCursor cursor(place);
    if (!cursor.take("0x") && !place.starts_with('0')) return false;
    if (!cursor.number<16>(line.pc.value)) return false;
    if (place.ends_with(' ')) return true;
    LineCursor number(place.substr(place.rfind('.') + 1));
    number.skip_blanks();
    u64 micro_pc = 0;
    const bool is_read = number.number(micro_pc) && number.at_end();
    line.micro_pc = static_cast<u16>(micro_pc);
    return is_read;
}

/// An op's class is one word. The text of an x86 micro-op has " : " in it too, after the name of
/// its instruction, and an instruction's heading has no result.
void read_description(std::string_view rest, Executed& line) {
    const size_t last = rest.ends_with(" :") ? rest.size() - 2 : rest.rfind(" : ");
    line.is_heading = last == npos;
    if (line.is_heading) return;
    read_results(rest.substr(last + 2), line.outcome);
    line.text = rest.substr(0, last);
    const size_t blank = line.text.rfind(' ');
    if (blank == npos || blank < 2 || line.text.substr(blank - 2, 2) != " :") return;
    line.op_class = line.text.substr(blank + 1);
    line.text = line.text.substr(0, blank - 2);
}

std::optional<Executed> read_executed(LineCursor cursor, const Component& cpu) {
    Executed line{.cpu = cpu};
    u64 number = 0;
    if (cursor.take("A") && (!cursor.number(number) || !cursor.take(" "))) return std::nullopt;
    if (cursor.take("T")) {
        if (!cursor.number(number) || !cursor.take(" : ")) return std::nullopt;
        line.thread = static_cast<u16>(number);
    }
    const std::string_view rest = cursor.rest();
    const size_t place_end = rest.find(" : ");
    if (place_end == npos || !read_place(rest.substr(0, place_end), line)) return std::nullopt;
    read_description(rest.substr(place_end + 3), line);
    return line;
}

bool looks_executed(std::string_view message) {
    if (message.size() < 4) return false;
    if (message[0] == 'T' || message[0] == 'A')
        return is_digit(message[1]) && message.find(" : ") != npos;
    return message.starts_with("0x") && message.find(" : ") != npos;
}

/// Reads "ReadReq [3c0:3ff] IF".
bool read_packet(LineCursor& cursor, Packet& packet) {
    using enum Packet::Command;
    const std::string_view name = cursor.until(' ');
    u64 last = 0;
    if (!cursor.take(" [") || !cursor.number<16>(packet.range.start.value) || !cursor.take(":") ||
        !cursor.number<16>(last) || !cursor.take("]"))
        return false;
    packet.range.size = last + 1 - packet.range.start.value;
    cursor.take(" (s)");
    if (name == "ReadReq") {
        packet.command = cursor.take(" IF") ? fetch : read;
    } else if (name == "WriteReq" || name == "WriteLineReq" || name == "StoreCondReq" ||
               name == "LockedRMWWriteReq") {
        packet.command = write;
    } else {
        const bool reads =
            name == "LoadLockedReq" || name == "SwapReq" || name == "LockedRMWReadReq";
        packet.command = reads ? read : name.starts_with("SoftPF") ? prefetch : between_caches;
    }
    return true;
}

std::optional<Packet> read_access(LineCursor cursor, Packet packet) {
    if (!read_packet(cursor, packet)) return std::nullopt;
    for (cursor.skip_blanks(); !cursor.at_end(); cursor.skip_blanks()) {
        const std::string_view word = cursor.until(' ');
        packet.kind = word == "hit" ? Packet::Kind::hit : Packet::Kind::miss;
        if (word == "UC") packet.kind = Packet::Kind::uncached;
        if (word == "hit" || word == "miss" || word == "UC") return packet;
    }
    return std::nullopt;
}

std::optional<Packet> read_request(LineCursor cursor, Packet packet) {
    if (!read_packet(cursor, packet) || !cursor.pass("[sn:") || !cursor.number(packet.sequence) ||
        !cursor.take("] was "))
        return std::nullopt;
    packet.kind = cursor.take("not ") ? Packet::Kind::blocked : Packet::Kind::sent;
    return cursor.take("sent") ? std::optional(packet) : std::nullopt;
}

/// `stage_count` for a name that is none of the later stages'.
Stage read_stage_name(LineCursor& cursor) {
    if (cursor.take("decode:")) return decode;
    if (cursor.take("rename:")) return rename;
    if (cursor.take("dispatch:")) return dispatch;
    if (cursor.take("issue:")) return issue;
    if (cursor.take("complete:")) return complete;
    return cursor.take("retire:") ? retire : stage_count;
}

bool read_fetch(LineCursor& cursor, Staged& record) {
    u64 micro_pc = 0;
    if (!cursor.padded_number(record.ticks[fetch]) || !cursor.take(":")) return false;
    cursor.skip_blanks();
    cursor.take("0x");
    if (!cursor.padded_number<16>(record.pc.value) || !cursor.take(":") ||
        !cursor.padded_number(micro_pc) || !cursor.take(":") ||
        !cursor.padded_number(record.sequence) || !cursor.take(":"))
        return false;
    record.micro_pc = static_cast<u16>(micro_pc);
    record.text = cursor.rest();
    return true;
}

}  // namespace

bool is_trace(std::string_view head) {
    return std::ranges::any_of(split(head, '\n'), [](std::string_view line) {
        LineCursor cursor(line);
        Tick tick = 0;
        std::string_view name;
        return line.starts_with(pipe_view) ||
               (read_prefix(cursor, tick, name) && is_component(name) && !cursor.at_end());
    });
}

template <typename Content>
void Scanner::add(const std::optional<Content>& content, const char* problem) {
    if (content) {
        lines_.push_back({offset_, *content});
    } else {
        lines_.push_back({offset_, Unreadable{problem}});
    }
}

void Scanner::read_stage(std::string_view rest) {
    constexpr const char* problem = "of O3PipeView's that cannot be read";
    LineCursor cursor(rest);
    cursor.take(" O3PipeView:");
    if (cursor.take("fetch:")) {
        Staged record{.has_start = true};
        return add(read_fetch(cursor, record) ? std::optional(record) : std::nullopt, problem);
    }
    const Stage stage = read_stage_name(cursor);
    Tick tick = 0;
    cursor.padded_number(tick);
    if (stage == stage_count || (!cursor.at_end() && !cursor.take(":")))
        return add<Staged>(std::nullopt, problem);
    Staged* open = lines_.empty() ? nullptr : std::get_if<Staged>(&lines_.back().content);
    if (open == nullptr || open->has_end)
        open = &std::get<Staged>(lines_.emplace_back(Line{offset_, Staged{}}).content);
    open->ticks[stage] = tick;
    open->has_end = stage == retire;
    if (stage == retire && cursor.take("store:")) cursor.padded_number(open->ticks[store]);
}

/// Returns whether the line is one that we use.
bool Scanner::read_message(Tick tick, const Component& component, std::string_view message) {
    constexpr const char* cache_problem = "of Cache's that cannot be read";
    LineCursor cursor(message);
    if (looks_executed(message)) {
        std::optional<Executed> line = read_executed(cursor, component);
        if (line) {
            line->outcome.tick = tick;
            line->outcome.printed_at = last_tick_;
        }
        add(line, line || message.find(" : @") == npos
                      ? "of Exec's that cannot be read"
                      : "of Exec's with a symbol for an address (add -ExecSymbol to the flags)");
        return true;
    }
    Packet packet{.component = component, .tick = tick};
    if (cursor.take("access for ")) {
        add(read_access(cursor, packet), cache_problem);
    } else if (cursor.take("Memory request (pkt: ")) {
        add(read_request(cursor, packet), "of LSQUnit's that cannot be read");
    } else if (cursor.take("doTimingSupplyResponse: for ")) {
        packet.kind = Packet::Kind::supplied;
        add(read_packet(cursor, packet) ? std::optional(packet) : std::nullopt, cache_problem);
    } else if (const bool responds = cursor.take("recvTimingResp: Handling response ");
               responds || cursor.take("handleTimingReqMiss coalescing MSHR for ")) {
        packet.kind = responds ? Packet::Kind::response : Packet::Kind::coalesced;
        add(read_packet(cursor, packet) ? std::optional(packet) : std::nullopt, cache_problem);
    } else {
        return false;
    }
    last_tick_ = tick;
    return true;
}

void Scanner::count_unused(const Component& component) {
    constexpr size_t most_components = 1 << 14;
    auto found = unused_.find(component.key);
    if (found == unused_.end()) {
        found = unused_.size() < most_components
                    ? unused_.emplace(component.key, Unused{excerpt(component.name)}).first
                    : unused_.emplace(0, Unused{"other components"}).first;
    }
    ++found.value().count;
}

/// A component mostly writes several lines in a tick.
inline bool Scanner::take_prefix(LineCursor& cursor) {
    if (!prefix_.text.empty() && cursor.take(prefix_.text)) return true;
    const std::string_view line = cursor.rest();
    prefix_.text = {};
    if (!read_prefix(cursor, prefix_.tick, prefix_.component.name)) return false;
    prefix_.component.key = checksum(prefix_.component.name);
    prefix_.is_component = is_component(prefix_.component.name);
    if (prefix_.is_component) latest_tick_ = prefix_.tick;
    if (!cursor.at_end()) prefix_.text = line.substr(0, line.size() - cursor.rest().size());
    return true;
}

/// Returns whether it is one of the trace's.
inline bool Scanner::read_line(std::string_view line) {
    if (line.starts_with(pipe_view)) {
        read_stage(line.substr(pipe_view.size()));
        return true;
    }
    LineCursor cursor(line);
    if (!take_prefix(cursor)) return false;
    if (read_message(prefix_.tick, prefix_.component, cursor.rest())) return true;
    if (!prefix_.is_component) return false;
    last_tick_ = prefix_.tick;
    count_unused(prefix_.component);
    return true;
}

void Scanner::read_other(std::string_view line) {
    LineCursor cursor(line);
    const size_t joined = find_joined_line(line, latest_tick_);
    if (joined == npos && take_prefix(cursor)) return count_unused(prefix_.component);
    if (joined == npos && (line.starts_with(' ') || line.starts_with('\t')))
        return count_unused({"continued messages", 1});
    add<Unreadable>(std::nullopt, "that are no debug output of gem5's");
    if (joined != npos) read_line(line.substr(joined));
}

void Scanner::scan(const TextChunk& chunk) {
    std::string_view text = chunk.text();
    if (chunk.ends_mid_line()) text = whole_lines(text);
    is_cut_ = text.size() != chunk.text().size();
    lines_.clear();
    line_count_ = 0;
    last_tick_ = latest_tick_ = 0;
    prefix_ = {};
    for (LineStarts piece(text); piece.next_piece();) {
        offset_ = piece.starts().front();
        for (const u32 next : piece.starts().subspan(1)) {
            std::string_view line(text.data() + offset_, next - 1 - offset_);
            while (!line.empty() && static_cast<u8>(line.back()) <= ' ') line.remove_suffix(1);
            if (!line.empty() && !read_line(line)) read_other(line);
            offset_ = next;
            ++line_count_;
        }
    }
}

}  // namespace cycleprof::gem5
