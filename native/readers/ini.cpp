#include "readers/ini.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "input/wrong_form.h"

namespace cycleprof {

std::string read_small_file(const Path& path) {
    const File file = File::open(path);
    if (!file.is_regular())
        fail("{} is a pipe or a device, and must be read twice. Save it as a file.", path.string());
    const u64 size = file.stamp().size;
    std::string text(std::min<u64>(size, 64 << 20), '\0');
    text.resize(file.read_at(size - text.size(), text));
    return text;
}

void require_plain_text(std::string_view text, std::string_view subject) {
    if (const std::string_view form = wrong_form(text); !form.empty()) fail("{} {}", subject, form);
}

Ini::Ini(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::vector<Entry>* section = &sections_[""];
    size_t number = 0;
    for (std::string_view line : split(text, '\n')) {
        ++number;
        line = trim(line);
        if (line.empty() || line[0] == '#' || line[0] == ';') continue;
        if (line[0] == '[' && line.back() == ']') {
            section = &sections_[order_.emplace_back(line.substr(1, line.size() - 2))];
            continue;
        }
        const std::string_view key = line.substr(0, line.find('='));
        const std::string_view value = line.substr(std::min(key.size() + 1, line.size()));
        section->push_back({std::string(trim(key)), std::string(trim(value)), number});
    }
}

std::optional<std::string_view> Ini::find(const std::string& section, std::string_view key) const {
    const auto found = sections_.find(section);
    if (found == sections_.end()) return std::nullopt;
    const auto entry = std::ranges::find(found->second, key, &Entry::key);
    return entry == found->second.end() ? std::nullopt
                                        : std::optional<std::string_view>(entry->value);
}

}  // namespace cycleprof
