// repeat_trace TRACE TIMES writes an Onikiri log or a gem5 trace that runs TRACE's program that
// many times, with ids and times renumbered.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/text_input.h"

namespace cycleprof {
namespace {

std::string read_text(const Path& path) {
    TextInput input(File::open(path));
    Progress progress;
    input.head(progress);
    std::string text;
    for (TextChunk chunk; input.read(chunk);) text += chunk.text();
    return text;
}

u64 number_at(std::string_view line, size_t at) {
    return parse_integer<u64>(line.substr(at, line.find_first_not_of("0123456789", at) - at))
        .value();
}

/// A text, cut at the numbers that go on counting from one round to the next.
class Pattern {
public:
    enum Scale : u8 { ids, ticks };
    using Places = std::vector<std::pair<size_t, Scale>>;

    void add(std::string_view line, const Places& places) {
        size_t done = 0;
        for (const auto& [at, scale] : places) {
            const u64 number = number_at(line, at);
            if (scale == ticks && number == 0 && line.starts_with("O3")) continue;
            text_ += line.substr(done, at - done);
            numbers_.push_back({number, static_cast<u32>(text_.size()), scale});
            largest_[scale] = std::max(largest_[scale], number);
            done = at + fmt::format_int(number).size();
        }
        (text_ += line.substr(done)) += '\n';
    }

    void write(u64 round) const {
        // This keeps the ticks on the edges of any usual clock.
        constexpr u64 whole = 1'000'000;
        const std::array steps{largest_[ids] + 1, (largest_[ticks] / whole + 1) * whole};
        fmt::memory_buffer out;
        size_t done = 0;
        for (const auto& [number, at, scale] : numbers_) {
            out.append(text_.data() + done, text_.data() + at);
            const fmt::format_int digits(number + round * steps[scale]);
            out.append(digits.data(), digits.data() + digits.size());
            done = at;
            if (out.size() < size_t{1} << 16) continue;
            fmt::print("{}", std::string_view(out.data(), out.size()));
            out.clear();
        }
        fmt::print("{}{}", std::string_view(out.data(), out.size()), text_.substr(done));
    }

private:
    struct Number {
        u64 value;
        u32 at;
        Scale scale;
    };

    std::string text_;
    std::vector<Number> numbers_;
    std::array<u64, 2> largest_{};
};

/// The ops that never end are left out, the exit call among them, so that each run follows the
/// last.
Pattern kanata_pattern(std::vector<std::string_view> lines) {
    std::erase_if(lines, [](std::string_view line) { return line.size() < 3 || line[1] != '\t'; });
    std::set<u64> unfinished;
    for (const std::string_view line : lines) {
        if (line[0] == 'I') unfinished.insert(number_at(line, 2));
        if (line[0] == 'R') unfinished.erase(number_at(line, 2));
    }
    Pattern pattern;
    for (const std::string_view line : lines) {
        if (line[0] != 'C' && unfinished.contains(number_at(line, 2))) continue;
        Pattern::Places places;
        if (line[0] != 'C') places.emplace_back(2, Pattern::ids);
        if (line[0] == 'I' || line[0] == 'W' || line[0] == 'R')
            places.emplace_back(line.find('\t', 2) + 1, Pattern::ids);
        pattern.add(line, places);
    }
    return pattern;
}

Pattern gem5_pattern(const std::vector<std::string_view>& lines) {
    constexpr size_t npos = std::string_view::npos;
    Pattern pattern;
    bool shows_stack = false;
    for (std::string_view line : lines) {
        // Nothing sets the stack pointer back between rounds, so its first change shows no value.
        std::string less_result;
        if (const size_t result = line.find("D=0x");
            result != npos && line.find(" sp, sp, ") != npos && !std::exchange(shows_stack, true))
            line = (less_result = line).erase(result, line.find(' ', result) - result);
        const auto after_colons = [&](int count) {
            size_t at = 0;
            while (count-- > 0) at = line.find(':', at) + 1;
            return at;
        };
        Pattern::Places places;
        const size_t start = line.find_first_not_of(' ');
        if (line.starts_with("O3PipeView:")) {
            places.emplace_back(after_colons(2), Pattern::ticks);
            if (line.starts_with("O3PipeView:fetch"))
                places.emplace_back(after_colons(5), Pattern::ids);
            if (line.starts_with("O3PipeView:retire"))
                places.emplace_back(after_colons(4), Pattern::ticks);
        } else if (start != npos && std::isdigit(line[start]) != 0) {
            places.emplace_back(start, Pattern::ticks);
            for (const std::string_view mark : {"[sn:", "FetchSeq="})
                if (const size_t at = line.find(mark); at != npos)
                    places.emplace_back(at + mark.size(), Pattern::ids);
        }
        if (start != npos) pattern.add(line, places);
    }
    return pattern;
}

void repeat(const Path& path, u64 times) {
    const std::string text = read_text(path);
    const bool is_kanata = text.starts_with("Kanata");
    const Pattern pattern =
        is_kanata ? kanata_pattern(split(text, '\n')) : gem5_pattern(split(text, '\n'));
    if (is_kanata) fmt::print("Kanata\t0004\nC=\t1\n");
    for (u64 round = 0; round < times; ++round) pattern.write(round);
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
