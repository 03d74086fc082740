#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/pending_file.h"
#include "index/format.h"

struct XXH3_state_s;

namespace cycleprof {

/// Writes an index as a pending file.
class IndexWriter {
public:
    explicit IndexWriter(const Path& destination);

    Extent append(std::string_view bytes);

    /// Replaces any section of that name.
    template <typename T>
    void write(Section<T> section, std::type_identity_t<std::span<const T>> elements) {
        const std::string_view bytes(reinterpret_cast<const char*>(elements.data()),
                                     elements.size_bytes());
        list_section(section.name, section.version,
                     section.is_packed ? append_packed(bytes) : append(bytes));
    }

    /// Makes what has been written so far a valid index, and opens it. More may follow.
    File seal();

    /// Gives the sealed index a name in the destination's folder, in one step.
    void publish(const Path& name) { pending_.publish(name); }

private:
    Extent append_packed(std::string_view bytes);
    void list_section(std::string_view name, u32 version, const Extent& extent);

    PendingFile pending_;
    std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> whole_;
    u64 size_ = sizeof(Header);
    std::vector<SectionEntry> sections_;
};

}  // namespace cycleprof
