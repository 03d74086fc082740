#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cycleprof {

/// The number that is all of `text`.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
    Integer value{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base);
    if (error != std::errc{} || stop != end) return std::nullopt;
    return value;
}

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// The start of untrusted text, in printable ASCII, to quote in a one-line message.
std::string excerpt(std::string_view text);

/// "FILE:LINE", without the file's folders.
std::string short_place(std::string_view path, u32 line);

/// 1234567 as "1,234,567".
std::string with_commas(u64 number);

/// "a, b, c, d and 3 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace cycleprof
