#include "index/index_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>

#include "base/checksum.h"
#include "base/error.h"

namespace cycleprof {
namespace {

constexpr mode_t readable_by_all = 0666;

Path temporary_beside(const Path& destination) {
    return destination.parent_path() / fmt::format(".cycleprof-{:08x}.tmp", std::random_device()());
}

[[noreturn]] void fail_to_write(const Path& path) {
    fail("Cannot write {}: {}.", path.string(), system_error_text());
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

IndexWriter::IndexWriter(const Path& destination) : file_(create_beside(destination, temporary_)) {}

IndexWriter::~IndexWriter() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

Extent IndexWriter::append(std::string_view bytes) {
    const Extent extent{(size_ + 7) & ~u64{7}, bytes.size(), checksum(bytes)};
    file_.write_at(extent.offset, bytes);
    size_ = extent.offset + extent.size;
    return extent;
}

void IndexWriter::write_section(std::string_view name, u32 version, std::string_view bytes) {
    SectionEntry entry{.version = version, .extent = append(bytes)};
    name.copy(entry.name.data(), entry.name.size());
    std::erase_if(sections_, [&](const SectionEntry& other) { return other.name == entry.name; });
    sections_.push_back(entry);
}

File IndexWriter::seal() {
    Header header{.version = index_format_version,
                  .sections = append({reinterpret_cast<const char*>(sections_.data()),
                                      sections_.size() * sizeof(SectionEntry)})};
    index_magic.copy(header.magic.data(), header.magic.size());
    file_.write_at(0, {reinterpret_cast<const char*>(&header), sizeof header});
    const int copy = fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) fail_to_write(file_.path());
    return {copy, file_.path()};
}

void IndexWriter::publish(const Path& name) {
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
