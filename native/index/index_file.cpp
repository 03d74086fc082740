#include "index/index_file.h"

#include <cstring>

#include "base/checksum.h"
#include "base/error.h"

namespace cycleprof {

IndexFile::IndexFile(File file) : file_(std::move(file)), stamp_(file_.stamp()), mapping_(file_) {
    Header header;
    if (size() < sizeof header) fail_as_damaged("it is too short");
    std::memcpy(&header, mapping_.bytes().data(), sizeof header);
    if (header.version > index_format_version) {
        fail("{} has index format {}, and this cycleprof reads up to {}. Use a newer cycleprof.",
             path().string(), header.version, index_format_version);
    }
    if (header.version == 0) fail_as_damaged("it has no format version");
    const std::string_view table = read(header.sections);
    sections_.resize(table.size() / sizeof(SectionEntry));
    table.copy(reinterpret_cast<char*>(sections_.data()), sections_.size() * sizeof(SectionEntry));
}

const SectionEntry* IndexFile::find(std::string_view name, u32 version) const {
    for (const SectionEntry& entry : sections_) {
        const std::string_view stored(entry.name.data(), entry.name.size());
        if (stored.substr(0, stored.find('\0')) == name && entry.version == version) return &entry;
    }
    return nullptr;
}

std::string_view IndexFile::read_section(std::string_view name, u32 version) const {
    const SectionEntry* entry = find(name, version);
    if (entry == nullptr && version > 1 && find(name, version - 1) != nullptr) {
        throw DamagedIndex(fmt::format(
            "{} was written by an older cycleprof. Index the trace again, or record it again.",
            path().string()));
    }
    if (entry == nullptr) fail_as_damaged(fmt::format("it has no section \"{}\"", name));
    return read(entry->extent);
}

std::string_view IndexFile::read(const Extent& extent) const {
    if (extent.offset > size() || extent.size > size() - extent.offset || extent.offset % 8 != 0)
        fail_as_damaged("its end is missing");
    const std::string_view bytes = mapping_.bytes().substr(extent.offset, extent.size);
    if (checksum(bytes) != extent.checksum) {
        if (mapping_.has_faulted()) check_unchanged();
        fail_as_damaged(fmt::format("the data at byte {} fails its checksum", extent.offset));
    }
    return bytes;
}

void IndexFile::check_unchanged() const {
    if (mapping_.has_faulted() || file_.stamp() != stamp_)
        fail("{} was changed while it was open. Load the trace again.", path().string());
}

void IndexFile::fail_as_damaged(std::string_view what) const {
    throw DamagedIndex(
        fmt::format("The index {} is damaged: {}. Delete it and index the trace again.",
                    path().string(), what));
}

bool is_index(const Path& path) { return file_starts_with(path, index_magic); }

}  // namespace cycleprof
