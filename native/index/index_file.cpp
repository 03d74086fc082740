#include "index/index_file.h"

#include <unistd.h>

#include <zstd.h>
#include <cstring>

#include "base/checksum.h"
#include "base/error.h"

namespace cycleprof {
namespace {

constexpr u64 last_possible_version = 255;

}  // namespace

IndexFile::IndexFile(File file) : file_(std::move(file)), stamp_(file_.stamp()), mapping_(file_) {
    Header header;
    if (size() < sizeof header) fail_as_damaged("it is too short");
    std::memcpy(&header, mapping_.bytes().data(), sizeof header);
    if (header.version == 0 || header.version > last_possible_version)
        fail_as_damaged("it has no format version");
    if (header.version > index_format_version) {
        fail("{} has index format {}, and this cycleprof reads up to {}. Use a newer cycleprof.",
             path().string(), header.version, index_format_version);
    }
    version_ = header.version;
    const std::string table = copy(header.sections);
    sections_.resize(table.size() / sizeof(SectionEntry));
    table.copy(reinterpret_cast<char*>(sections_.data()), sections_.size() * sizeof(SectionEntry));
    copies_.resize(sections_.size());
}

const SectionEntry* IndexFile::find(std::string_view name) const {
    for (const SectionEntry& entry : sections_) {
        const std::string_view stored(entry.name.data(), entry.name.size());
        if (stored.substr(0, stored.find('\0')) == name) return &entry;
    }
    return nullptr;
}

std::string_view IndexFile::read_section(std::string_view name, u32 version, bool is_packed) const {
    const SectionEntry* entry = find(name);
    if (entry == nullptr) fail_as_damaged(fmt::format("it has no section \"{}\"", name));
    if (entry->version > version)
        fail("{} was written by a newer cycleprof. Use that one.", path().string());
    if (entry->version < version) {
        throw DamagedIndex(fmt::format(
            "{} was written by an older cycleprof. Index the trace again, or record it again.",
            path().string()));
    }
    const std::scoped_lock lock(copies_mutex_);
    std::optional<std::string>& kept = copies_[static_cast<size_t>(entry - sections_.data())];
    if (!kept) kept = is_packed ? unpack(copy(entry->extent)) : copy(entry->extent);
    return *kept;
}

std::string IndexFile::unpack(std::string_view frame) const {
    constexpr u64 best_ratio = 1 << 15;  // A run of 128 KiB takes four bytes.
    const u64 size = ZSTD_getFrameContentSize(frame.data(), frame.size());
    std::string bytes(size <= frame.size() * best_ratio ? size : 0, '\0');
    if (size != bytes.size() ||
        ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size)
        fail_as_damaged("a section cannot be decompressed");
    return bytes;
}

std::string_view IndexFile::locate(const Extent& extent) const {
    if (extent.offset > size() || extent.size > size() - extent.offset || extent.offset % 8 != 0)
        fail_as_damaged("its end is missing");
    return mapping_.bytes().substr(extent.offset, extent.size);
}

void IndexFile::verify(std::string_view bytes, const Extent& extent) const {
    if (checksum(bytes) == extent.checksum) return;
    check_unchanged();
    fail_as_damaged(fmt::format("the data at byte {} fails its checksum", extent.offset));
}

std::string_view IndexFile::read(const Extent& extent) const {
    mapping_.note_read(extent.size);
    const std::string_view bytes = locate(extent);
    verify(bytes, extent);
    return bytes;
}

std::string IndexFile::copy(const Extent& extent) const {
    std::string bytes(locate(extent).size(), '\0');
    bytes.resize(file_.read_at(extent.offset, bytes));
    verify(bytes, extent);
    return bytes;
}

void IndexFile::check_whole() const {
    if (const SectionEntry* whole = find(whole_section))
        verify(locate(whole->extent), whole->extent);
}

Path IndexFile::lasting_path() const {
    const Path held = fmt::format("/proc/{}/fd/{}", getpid(), file_.descriptor());
    std::error_code ignored;
    const bool is_elsewhere = std::filesystem::exists(held, ignored) &&
                              !std::filesystem::equivalent(held, path(), ignored);
    return is_elsewhere ? held : std::filesystem::absolute(path());
}

void IndexFile::check_unchanged() const {
    if (mapping_.has_faulted() || file_.stamp() != stamp_)
        fail("{} was changed while it was open. Load the trace again.", path().string());
}

void IndexFile::fail_as_damaged(std::string_view what) const {
    throw DamagedIndex(
        fmt::format("The index {} is damaged: {}. To mend it, run `cycleprof index` on it, or "
                    "failing that on its trace.",
                    path().string(), what));
}

bool is_index(const Path& path) { return file_starts_with(path, index_magic); }

}  // namespace cycleprof
