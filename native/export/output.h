#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "base/pending_file.h"

namespace cycleprof {

/// Fails if writing to `path` would replace one of `inputs`, or any program, index or compressed
/// trace.
void protect_inputs(const Path& path, const std::vector<Path>& inputs);

/// Text on its way to a file, which is replaced only by all of it; or to a pipe or a device.
class Output {
public:
    /// "-" is standard output.
    explicit Output(const Path& path);

    void write(std::string_view text) {
        buffer_ += text;
        if (buffer_.size() >= 1 << 16) flush();
    }

    template <typename... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        write(fmt::format(format, std::forward<Args>(args)...));
    }

    void finish();

private:
    void flush();

    Path path_;
    std::optional<PendingFile> pending_;
    std::optional<File> stream_;
    std::string buffer_;
};

/// With a blank for each control character, so that it stays in its line and its field.
std::string on_one_line(std::string text);

/// As a cell of a CSV file, which a spreadsheet takes for text.
std::string text_cell(std::string_view text);

}  // namespace cycleprof
