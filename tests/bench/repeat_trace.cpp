// repeat_trace TRACE TIMES writes an Onikiri log that runs TRACE's program that many times, with
// ids and cycles renumbered. The exit call is left out, so that each run follows the last.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "input/text_input.h"

namespace cycleprof {
namespace {

/// A line, cut at the ids that are to be renumbered.
struct Line {
    char command;
    std::vector<u64> ids;
    std::string rest;
};

size_t id_count(char command) {
    return command == 'C' ? 0 : command == 'I' || command == 'W' || command == 'R' ? 2 : 1;
}

std::vector<Line> read_lines(const Path& path) {
    TextInput input(File::open(path));
    Progress progress;
    input.head(progress);
    std::vector<Line> lines;
    for (TextChunk chunk; input.read(chunk);) {
        for (std::string_view text = chunk.text(); !text.empty();) {
            std::string_view line = text.substr(0, text.find('\n') + 1);
            text.remove_prefix(line.size());
            if (line.size() < 3 || line[1] != '\t') continue;
            Line& added = lines.emplace_back(Line{line[0]});
            for (line.remove_prefix(1); added.ids.size() < id_count(added.command);) {
                const std::string_view id = line.substr(1, line.find('\t', 1) - 1);
                added.ids.push_back(parse_integer<u64>(id).value());
                line.remove_prefix(id.size() + 1);
            }
            added.rest = line;
        }
    }
    return lines;
}

void drop_unfinished_ops(std::vector<Line>& lines) {
    std::set<u64> unfinished;
    for (const Line& line : lines) {
        if (line.command == 'I') unfinished.insert(line.ids[0]);
        if (line.command == 'R') unfinished.erase(line.ids[0]);
    }
    std::erase_if(lines, [&](const Line& line) {
        return !line.ids.empty() && unfinished.contains(line.ids[0]);
    });
}

void repeat(const Path& path, u64 times) {
    std::vector<Line> lines = read_lines(path);
    const auto ops = static_cast<u64>(std::ranges::count(lines, 'I', &Line::command));
    drop_unfinished_ops(lines);
    fmt::print("Kanata\t0004\nC=\t1\n");
    fmt::memory_buffer text;
    for (u64 round = 0; round < times; ++round) {
        text.clear();
        for (const Line& line : lines) {
            text.push_back(line.command);
            for (const u64 id : line.ids) {
                text.push_back('\t');
                const fmt::format_int digits(id + round * ops);
                text.append(digits.data(), digits.data() + digits.size());
            }
            text.append(line.rest);
        }
        fmt::print("{}", std::string_view(text.data(), text.size()));
    }
}

}  // namespace
}  // namespace cycleprof

int main(int count, char** arguments) {
    try {
        if (count != 3) throw std::invalid_argument("usage: repeat_trace TRACE TIMES");
        cycleprof::repeat(arguments[1], std::stoull(arguments[2]));
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
