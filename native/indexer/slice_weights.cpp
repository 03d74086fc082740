#include "indexer/slice_weights.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "readers/ini.h"

namespace cycleprof {

double parse_weight(std::string_view text) {
    constexpr double largest = 1e6;
    double weight = -1;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), weight);
    const bool is_in_range = weight > 0 && weight <= largest;
    if (error != std::errc{} || end != text.end() || !is_in_range)
        fail("A weight is a number above 0 and up to a million, such as 3 or 0.25, not \"{}\".",
             excerpt(text));
    return weight;
}

std::vector<double> read_weights(const Path& path) {
    const std::string text = read_small_file(path);
    require_plain_text(text, path.string());
    std::string_view rest = text;
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    std::vector<double> weights;
    for (std::string_view line : split(rest, '\n'))
        if (line = trim(line); !line.empty() && !line.starts_with('#'))
            weights.push_back(parse_weight(line.substr(0, line.find_first_of(" \t"))));
    return weights;
}

std::vector<u32> whole_weights(std::span<const double> weights, std::span<const u64> instructions) {
    // A slice may run over its length by the instructions that commit with its last.
    constexpr double alike = 0.02;
    // SimPoint prints six digits.
    constexpr double precision = 2e-5;
    constexpr u32 finest = 100'000;
    const auto longest = static_cast<double>(std::ranges::max(instructions));
    const bool are_alike =
        static_cast<double>(std::ranges::min(instructions)) >= longest * (1 - alike);
    std::vector<double> wanted(weights.begin(), weights.end());
    for (size_t at = 0; at < wanted.size() && !are_alike; ++at)
        wanted[at] *= longest / static_cast<double>(instructions[at]);
    const double tolerance = are_alike ? precision : 1e-3;
    const auto fits = [&](u32 scale) {
        return std::ranges::all_of(wanted, [&](double it) {
            return std::abs(it * scale - std::round(it * scale)) <= it * scale * tolerance;
        });
    };
    const double most = std::ranges::max(wanted);
    u32 scale = 1;
    while (scale * most < finest && scale < finest * 10 && !fits(scale)) ++scale;
    std::vector<u32> whole(wanted.size());
    std::ranges::transform(wanted, whole.begin(), [&](double it) {
        return static_cast<u32>(std::clamp(std::round(it * scale), 1.0, 1e9));
    });
    return whole;
}

}  // namespace cycleprof
