#include "index/index_writer.h"

#include <fcntl.h>

#include "base/checksum.h"

namespace cycleprof {

Extent IndexWriter::append(std::string_view bytes) {
    const Extent extent{(size_ + 7) & ~u64{7}, bytes.size(), checksum(bytes)};
    pending_.file().write_at(extent.offset, bytes);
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
    pending_.file().write_at(0, {reinterpret_cast<const char*>(&header), sizeof header});
    const int copy = fcntl(pending_.file().descriptor(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) fail_to_write(pending_.file().path());
    return {copy, pending_.file().path()};
}

}  // namespace cycleprof
