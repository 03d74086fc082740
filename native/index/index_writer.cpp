#include "index/index_writer.h"

#include <zstd.h>
#include <cstdlib>
#include "base/checksum.h"

namespace cycleprof {

IndexWriter::IndexWriter(const Path& destination)
    : pending_(destination),
      whole_(XXH3_createState(), [](XXH3_state_t* it) { XXH3_freeState(it); }) {
    if (!whole_) throw std::bad_alloc();
    XXH3_64bits_reset(whole_.get());
}

Extent IndexWriter::append(std::string_view bytes) {
    constexpr u64 padding = 0;
    const Extent extent{(size_ + 7) & ~u64{7}, bytes.size(), checksum(bytes)};
    pending_.file().write_at(extent.offset, bytes);
    XXH3_64bits_update(whole_.get(), &padding, extent.offset - size_);
    XXH3_64bits_update(whole_.get(), bytes.data(), bytes.size());
    size_ = extent.offset + extent.size;
    return extent;
}

Extent IndexWriter::append_packed(std::string_view bytes) {
    // Not a string, which would touch all of the room that is set aside for the worst case.
    const size_t room = ZSTD_compressBound(bytes.size());
    const std::unique_ptr<char, void (*)(void*)> frame(static_cast<char*>(std::malloc(room)),
                                                       std::free);
    const size_t size = frame ? ZSTD_compress(frame.get(), room, bytes.data(), bytes.size(), 1) : 0;
    if (size == 0 || ZSTD_isError(size) != 0) throw std::bad_alloc();
    return append({frame.get(), size});
}

void IndexWriter::list_section(std::string_view name, u32 version, const Extent& extent) {
    SectionEntry entry{.version = version, .extent = extent};
    name.copy(entry.name.data(), entry.name.size());
    std::erase_if(sections_, [&](const SectionEntry& other) { return other.name == entry.name; });
    sections_.push_back(entry);
}

File IndexWriter::seal() {
    append({});  // Takes in the padding before the table.
    list_section(whole_section, 1,
                 {sizeof(Header), size_ - sizeof(Header), XXH3_64bits_digest(whole_.get())});
    Header header{.version = index_format_version,
                  .sections = append({reinterpret_cast<const char*>(sections_.data()),
                                      sections_.size() * sizeof(SectionEntry)})};
    index_magic.copy(header.magic.data(), header.magic.size());
    pending_.file().write_at(0, {reinterpret_cast<const char*>(&header), sizeof header});
    return pending_.file().duplicate();
}

}  // namespace cycleprof
