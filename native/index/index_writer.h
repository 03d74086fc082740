#pragma once

#include <span>
#include <vector>

#include "base/pending_file.h"
#include "index/format.h"

namespace cycleprof {

/// Writes an index as a pending file.
class IndexWriter {
public:
    explicit IndexWriter(const Path& destination) : pending_(destination) {}

    Extent append(std::string_view bytes);

    /// Replaces any section of that name.
    template <typename T>
    void write(Section<T> section, std::type_identity_t<std::span<const T>> elements) {
        write_section(section.name, section.version,
                      {reinterpret_cast<const char*>(elements.data()), elements.size_bytes()});
    }

    /// Makes what has been written so far a valid index, and opens it. More may follow.
    File seal();

    /// Gives the sealed index a name in the destination's folder, in one step.
    void publish(const Path& name) { pending_.publish(name); }

private:
    void write_section(std::string_view name, u32 version, std::string_view bytes);

    PendingFile pending_;
    u64 size_ = sizeof(Header);
    std::vector<SectionEntry> sections_;
};

}  // namespace cycleprof
