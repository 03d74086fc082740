#include "program/bounded_name.h"

#include <fmt/core.h>

#include <utility>
#include "base/checksum.h"

namespace cycleprof {

std::string bounded_name(std::string_view name) {
    constexpr size_t longest = 1000;
    constexpr int kept_depth = 2;
    if (name.size() <= longest) return std::string(name);
    const std::string mark = fmt::format("...{:06x}", checksum(name) >> 40);
    std::string kept;
    int depth = 0;
    bool is_marked = false;
    for (const char letter : name) {
        depth -= letter == '>' && depth > 0 ? 1 : 0;
        if (depth < kept_depth) kept += letter;
        if (letter == '<' && ++depth == kept_depth)
            kept += std::exchange(is_marked, true) ? "..." : mark;
    }
    if (kept.size() <= longest) return kept;
    return kept.substr(0, longest / 2) + mark + kept.substr(kept.size() - longest / 4);
}

}  // namespace cycleprof
