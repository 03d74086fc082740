#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

#include "base/error.h"

namespace cycleprof {
namespace {

struct stat status_of(const File& file) {
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0)
        fail("{}: {}.", file.path().string(), system_error_text());
    return status;
}

}  // namespace

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
}

File File::open(const Path& path) {
    const bool standard_input = path == "-";
    const int descriptor = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) fail("{}: {}.", path.string(), system_error_text());
    File file(descriptor, standard_input ? "standard input" : path);
    if (S_ISDIR(status_of(file).st_mode)) fail("{} is a directory, not a file.", path.string());
    return file;
}

File File::duplicate() const {
    const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) fail("{}: {}.", path_.string(), system_error_text());
    return {copy, path_};
}

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

FileStamp File::stamp() const {
    const struct stat status = status_of(*this);
    return {static_cast<u64>(status.st_size),
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

size_t File::read_at(u64 offset, std::span<char> into) const {
    size_t done = 0;
    while (done < into.size()) {
        const ssize_t count = pread(descriptor_, into.data() + done, into.size() - done,
                                    static_cast<off_t>(offset + done));
        if (count == 0) break;
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) fail("Cannot read {}: {}.", path_.string(), system_error_text());
        done += static_cast<size_t>(count);
    }
    return done;
}

void File::write_at(u64 offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count =
            pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) fail("Cannot write {}: {}.", path_.string(), system_error_text());
        bytes.remove_prefix(static_cast<size_t>(count));
        offset += static_cast<u64>(count);
    }
}

bool file_starts_with(const Path& path, std::string_view magic) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    std::string start(magic.size(), '\0');
    return File::open(path).read_at(0, start) == magic.size() && start == magic;
}

}  // namespace cycleprof
