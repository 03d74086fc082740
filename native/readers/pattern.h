// The patterns and the files that tell how to read an unknown core's log.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "readers/ini.h"

namespace cycleprof {

/// Text to look for. In it `{}` is a hexadecimal number, `{d}` a decimal one, `*` is any text, and
/// a leading `^` is the start. A blank stands for one or more.
class Pattern {
public:
    struct Match {
        u64 number = 0;
        u64 decimal = 0;
        size_t end = 0;
    };

    explicit Pattern(std::string_view text, size_t least_digits = 1);
    /// The first match that starts at or after `from`.
    [[nodiscard]] std::optional<Match> find(std::string_view text, size_t from = 0) const;

private:
    [[nodiscard]] bool matches_at(std::string_view piece, std::string_view text, size_t at,
                                  Match& match) const;

    bool is_anchored_;
    size_t least_digits_;
    std::vector<std::string> pieces_;  ///< Between the stars.
};

using Patterns = std::vector<Pattern>;

std::optional<Pattern::Match> find_first(const Patterns& patterns, std::string_view text);

template <typename Take>
void for_each_match(const Patterns& patterns, std::string_view text, Take take) {
    for (const Pattern& pattern : patterns) {
        size_t from = 0;
        while (const std::optional<Pattern::Match> match = pattern.find(text, from)) {
            take(*match);
            from = match->end > from ? match->end : from + 1;
        }
    }
}

/// An error of `take` gets the file's name and line.
using TakeEntry = std::function<void(const Ini::Entry&)>;
void for_each_mapping_entry(std::string_view text, const std::string& name, const TakeEntry& take);
void for_each_mapping_entry(const Path& path, const TakeEntry& take);

}  // namespace cycleprof
