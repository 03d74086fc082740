#pragma once

#include <fstream>
#include <map>

#include "base/text.h"
#include "index/index.h"

namespace cycleprof {

/// The text of an index's source lines, for an export, which has no GDB to find them.
class SourceTexts {
public:
    SourceTexts(const Index& index, std::vector<Path> folders)
        : index_(index), folders_(std::move(folders)) {}

    /// Without its indent. Empty if the file is not found.
    std::string_view of(u32 place) {
        const Place& at = index_.places()[place];
        const auto [file, added] = files_.try_emplace(at.file);
        if (added) file->second = read(index_.text(index_.files()[at.file].full_path));
        return at.line - 1 < file->second.size() ? trim(file->second[at.line - 1]) : "";
    }

private:
    /// As GDB does: in each folder by its path, where it was compiled, and in each by its name.
    [[nodiscard]] std::vector<std::string> read(const Path& path) const {
        std::vector<Path> tries;
        tries.reserve(2 * folders_.size() + 1);
        for (const Path& folder : folders_) tries.push_back(folder / path.relative_path());
        tries.push_back(path);
        for (const Path& folder : folders_) tries.push_back(folder / path.filename());
        std::vector<std::string> lines;
        for (const Path& it : tries) {
            if (std::error_code absent; !std::filesystem::is_regular_file(it, absent)) continue;
            std::ifstream file(it);
            for (std::string line; std::getline(file, line);) lines.push_back(line.substr(0, 200));
            break;
        }
        return lines;
    }

    const Index& index_;
    std::vector<Path> folders_;
    std::map<u32, std::vector<std::string>> files_;
};

}  // namespace cycleprof
