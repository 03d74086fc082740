#include "base/text.h"
#include <fmt/format.h>
#include <span>

namespace cycleprof {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        const size_t end = text.find(separator);
        parts.push_back(trim(text.substr(0, end)));
        text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
    }
    return parts;
}

std::string excerpt(std::string_view text) {
    constexpr size_t longest = 50;
    std::string shown;
    for (const char letter : text.substr(0, longest)) {
        if (letter == '\t') {
            shown += ' ';
        } else {
            shown += letter >= ' ' && letter <= '~' ? letter : '?';
        }
    }
    return text.size() > longest ? shown + "..." : shown;
}

std::string short_place(std::string_view path, u32 line) {
    return std::string(path.substr(path.rfind('/') + 1)) + ":" + std::to_string(line);
}

std::string with_commas(u64 number) {
    std::string digits = std::to_string(number);
    for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
    return digits;
}

std::string some_of(const std::vector<std::string>& names) {
    constexpr size_t most = 4;
    const std::span<const std::string> shown(names.data(), std::min(names.size(), most));
    return fmt::format("{}{}", fmt::join(shown, ", "),
                       names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

}  // namespace cycleprof
