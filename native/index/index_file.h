#pragma once

#include <span>
#include <vector>

#include "base/file.h"
#include "index/format.h"
#include "index/mapping.h"

namespace cycleprof {

/// A mapped index, as sections and extents. All that it hands out is within the file and has
/// passed its checksum; anything else is a `DamagedIndex`.
class IndexFile {
public:
    explicit IndexFile(File file);

    [[nodiscard]] const Path& path() const { return file_.path(); }
    [[nodiscard]] u64 size() const { return mapping_.bytes().size(); }

    /// Whether the section is there, in this version.
    template <typename T>
    [[nodiscard]] bool has(Section<T> section) const {
        return find(section.name, section.version) != nullptr;
    }

    template <typename T>
    [[nodiscard]] std::span<const T> read(Section<T> section) const {
        const std::string_view bytes = read_section(section.name, section.version);
        return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
    }

    [[nodiscard]] std::string_view read_text(Section<char> section) const {
        return read_section(section.name, section.version);
    }

    [[nodiscard]] std::string_view read(const Extent& extent) const;

    /// Fails if the file has been written to or cut since it was opened.
    void check_unchanged() const;

    [[noreturn]] void fail_as_damaged(std::string_view what) const;

private:
    [[nodiscard]] const SectionEntry* find(std::string_view name, u32 version) const;
    [[nodiscard]] std::string_view read_section(std::string_view name, u32 version) const;

    File file_;
    FileStamp stamp_;
    Mapping mapping_;
    std::vector<SectionEntry> sections_;
};

bool is_index(const Path& path);

}  // namespace cycleprof
