#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "index/format.h"
#include "index/mapping.h"

namespace cycleprof {

/// A mapped index, as sections and extents. All that it hands out is within the file and has
/// passed its checksum; anything else is a `DamagedIndex`. Sections are private copies, so that
/// what has been checked of their ids still holds if the file is overwritten.
class IndexFile {
public:
    explicit IndexFile(File file);

    [[nodiscard]] const Path& path() const { return file_.path(); }
    /// Where another process finds this very file, even if it has been replaced or deleted.
    [[nodiscard]] Path lasting_path() const;
    [[nodiscard]] File reopen() const { return file_.duplicate(); }
    [[nodiscard]] u64 version() const { return version_; }
    [[nodiscard]] u64 size() const { return mapping_.bytes().size(); }

    /// Whether the section is there, in this version.
    template <typename T>
    [[nodiscard]] bool has(Section<T> section) const {
        const SectionEntry* entry = find(section.name);
        return entry != nullptr && entry->version == section.version;
    }

    template <typename T>
    [[nodiscard]] std::span<const T> read(Section<T> section) const {
        const std::string_view bytes =
            read_section(section.name, section.version, section.is_packed);
        return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
    }

    [[nodiscard]] std::string_view read_text(Section<char> section) const {
        return read_section(section.name, section.version, section.is_packed);
    }

    [[nodiscard]] std::string_view read(const Extent& extent) const;

    /// Reads all of the file, to find damage that only some query would.
    void check_whole() const;

    /// Fails if the file has been written to or cut since it was opened.
    void check_unchanged() const;

    [[noreturn]] void fail_as_damaged(std::string_view what) const;

private:
    [[nodiscard]] const SectionEntry* find(std::string_view name) const;
    [[nodiscard]] std::string_view read_section(std::string_view name, u32 version,
                                                bool is_packed) const;
    [[nodiscard]] std::string unpack(std::string_view frame) const;
    [[nodiscard]] std::string_view locate(const Extent& extent) const;
    void verify(std::string_view bytes, const Extent& extent) const;
    [[nodiscard]] std::string copy(const Extent& extent) const;

    File file_;
    FileStamp stamp_;
    Mapping mapping_;
    u64 version_ = 0;
    std::vector<SectionEntry> sections_;
    mutable std::mutex copies_mutex_;
    mutable std::vector<std::optional<std::string>> copies_;
};

bool is_index(const Path& path);

}  // namespace cycleprof
