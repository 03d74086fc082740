#include "base/pending_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>

#include "base/error.h"

namespace cycleprof {
namespace {

constexpr mode_t readable_by_all = 0666;

Path temporary_beside(const Path& destination) {
    return destination.parent_path() / fmt::format(".cycleprof-{:08x}.tmp", std::random_device()());
}

/// A file with no name vanishes if we are killed. Not every file system has them.
File create_beside(const Path& destination, Path& temporary) {
    const Path folder = destination.has_parent_path() ? destination.parent_path() : ".";
    int descriptor = access("/proc/self/fd", X_OK) != 0
                         ? -1
                         : open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, readable_by_all);
    if (descriptor < 0) {
        temporary = temporary_beside(destination);
        descriptor =
            open(temporary.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, readable_by_all);
    }
    if (descriptor < 0) fail_to_write(destination);
    return {descriptor, destination};
}

}  // namespace

void fail_to_write(const Path& path) {
    fail("Cannot write {}: {}.", path.string(), system_error_text());
}

PendingFile::PendingFile(const Path& destination) : file_(create_beside(destination, temporary_)) {}

PendingFile::~PendingFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::publish(const Path& name) {
    if (fdatasync(file_.descriptor()) != 0) fail_to_write(name);
    if (temporary_.empty()) {
        const Path link = temporary_beside(name);
        const std::string self = fmt::format("/proc/self/fd/{}", file_.descriptor());
        if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, link.c_str(), AT_SYMLINK_FOLLOW) != 0)
            fail_to_write(name);
        temporary_ = link;
    }
    if (rename(temporary_.c_str(), name.c_str()) != 0) fail_to_write(name);
    temporary_.clear();
}

}  // namespace cycleprof
