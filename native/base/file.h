#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

using Path = std::filesystem::path;

/// What changes when a file is rewritten.
struct FileStamp {
    u64 size = 0;
    i64 modified_ns = 0;

    friend bool operator==(FileStamp, FileStamp) = default;
};

/// An open file descriptor. Failures are errors that name the file.
class File {
public:
    File(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}
    File(File&& other) noexcept;
    File& operator=(File&&) = delete;
    ~File();

    /// Opens for reading, without waiting for a named pipe's writer. "-" is standard input.
    static File open(const Path& path);

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] File duplicate() const;
    [[nodiscard]] bool is_regular() const;
    [[nodiscard]] FileStamp stamp() const;

    /// Reads up to `into.size()` bytes of a regular file, and returns how many there were.
    [[nodiscard]] size_t read_at(u64 offset, std::span<char> into) const;
    void write_at(u64 offset, std::string_view bytes) const;

private:
    int descriptor_;
    Path path_;
};

/// Whether `path` is a regular file whose first bytes are `magic`.
bool file_starts_with(const Path& path, std::string_view magic);

}  // namespace cycleprof
