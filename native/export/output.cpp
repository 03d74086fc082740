#include "export/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "index/format.h"

namespace cycleprof {
namespace fs = std::filesystem;

void protect_inputs(const Path& path, const std::vector<Path>& inputs) {
    std::error_code absent;
    if (!fs::is_regular_file(path, absent)) return;
    for (const Path& input : inputs)
        if (fs::equivalent(path, input, absent))
            fail("{} is an input, and would be lost. Name another file to write.", path.string());
    constexpr auto kinds = std::to_array<std::pair<std::string_view, const char*>>(
        {{"\177ELF", "a program"},
         {index_magic, "an index"},
         {"\x1f\x8b", "a compressed file"},
         {"\x28\xb5\x2f\xfd", "a compressed file"},
         {"\3757zXZ", "a compressed file"}});
    for (const auto& [magic, kind] : kinds)
        if (file_starts_with(path, magic))
            fail("{} is {}, and would be lost. Name another file to write.", path.string(), kind);
}

Output::Output(const Path& path) : path_(path) {
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    const bool is_standard = path == "-" || path == "/dev/stdout";
    if (is_standard || (fs::exists(status) && !fs::is_regular_file(status))) {
        const int descriptor = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(path.c_str(), O_WRONLY | O_CLOEXEC);
        if (is_standard) path_ = "to standard output";
        if (descriptor < 0) fail_to_write(path_);
        stream_.emplace(descriptor, path_);
        return;
    }
    if (fs::exists(status) && fs::is_symlink(path)) path_ = fs::canonical(path);
    pending_.emplace(path_);
}

void Output::flush() {
    const int descriptor = (pending_ ? pending_->file() : *stream_).descriptor();
    for (std::string_view rest = buffer_; !rest.empty();) {
        const ssize_t written = ::write(descriptor, rest.data(), rest.size());
        // A worker takes no signals, and the end of the pipe is the whole process's business.
        if (written < 0 && errno == EPIPE) kill(getpid(), SIGPIPE);
        if (written < 0 && errno != EINTR) fail_to_write(path_);
        rest.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
    }
    buffer_.clear();
}

void Output::finish() {
    flush();
    if (pending_) pending_->publish(path_);
}

std::string on_one_line(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
    return text;
}

std::string text_cell(std::string_view text) {
    // A spreadsheet runs a cell that starts with one of these, in quotes or not.
    constexpr std::string_view formula_starts = "=+-@\t\r\n";
    const size_t first = text.find_first_not_of(' ');
    const bool is_formula =
        first != std::string_view::npos && formula_starts.find(text[first]) != std::string::npos;
    if (!is_formula && text.find_first_of(",;\"\t\r\n") == std::string_view::npos)
        return std::string(text);
    std::string quoted = is_formula ? "\"'" : "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

}  // namespace cycleprof
