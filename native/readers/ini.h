#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace cycleprof {

/// A file that describes a machine or a dialect. Of statistics that have grown past 64 MiB, it is
/// the end, where the totals are.
std::string read_small_file(const Path& path);

/// Fails if `text` is an archive, or in an encoding that we do not read. The message starts with
/// `subject`, and has no full stop.
void require_plain_text(std::string_view text, std::string_view subject);

/// The "KEY=VALUE" lines of a file, under their "[SECTION]" lines. Those before the first are in
/// the section "". A line that starts with # or ; is a comment.
class Ini {
public:
    struct Entry {
        std::string key;  ///< The whole line, if it has no "=".
        std::string value;
        size_t line = 0;
    };

    explicit Ini(std::string_view text);

    [[nodiscard]] const std::vector<std::string>& sections() const { return order_; }
    [[nodiscard]] const std::vector<Entry>& entries(const std::string& section) const {
        return sections_.at(section);
    }
    [[nodiscard]] std::optional<std::string_view> find(const std::string& section,
                                                       std::string_view key) const;

private:
    std::map<std::string, std::vector<Entry>> sections_{{"", {}}};
    std::vector<std::string> order_{""};
};

}  // namespace cycleprof
