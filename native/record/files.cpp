#include "record/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"

namespace cycleprof {

File create_file(const Path& path) {
    const int descriptor =
        open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) fail("Cannot write {}: {}.", path.string(), system_error_text());
    return {descriptor, path};
}

void write_file(const Path& path, std::string_view text) { create_file(path).write_at(0, text); }

std::string read_end(const Path& path, u64 most) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return {};
    const File file = File::open(path);
    const u64 size = file.stamp().size;
    std::string text(std::min(size, most), '\0');
    text.resize(file.read_at(size - text.size(), text));
    return text;
}

File create_pipe(const Path& path) {
    const int descriptor =
        mkfifo(path.c_str(), 0600) == 0 ? open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        fail("Cannot make the pipe {}: {}. Set TMPDIR to a local folder.", path.string(),
             system_error_text());
    }
    fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);  // If this is refused, it is only slower.
    return {descriptor, path};
}

}  // namespace cycleprof
