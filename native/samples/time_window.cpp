#include "samples/time_window.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

std::optional<u64> nanoseconds_in(std::string_view option, std::string_view typed) {
    if (typed.empty()) return std::nullopt;
    constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
        {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}});
    double number = 0;
    const auto [end, error] = std::from_chars(typed.begin(), typed.end(), number);
    for (const auto& [name, scale] : units)
        if (error == std::errc() && number >= 0 && name == std::string_view(end, typed.end()))
            return static_cast<u64>(std::round(std::min(number * scale, 0x1p62)));
    fail("{} takes seconds, or ms, us or ns, not \"{}\".", option, excerpt(typed));
}

}  // namespace

std::pair<std::optional<u64>, std::optional<u64>> parse_time_window(std::string_view option,
                                                                    std::string_view typed) {
    const size_t dots = typed.find("..");
    if (dots == std::string_view::npos)
        fail("{} takes FROM..TO, such as 0.5..2 or 10ms..20ms, not \"{}\".", option,
             excerpt(typed));
    return {nanoseconds_in(option, typed.substr(0, dots)),
            nanoseconds_in(option, typed.substr(dots + 2))};
}

}  // namespace cycleprof
