// A digest is what a scan of the whole run gathers for one line, object or function. The indexer
// makes them with the queries' own code, so that those answer at once however long the run is.
#pragma once

#include <fmt/core.h>

#include "index/index_writer.h"
#include "index/sections.h"
#include "query/digests/archive.h"
#include "query/selection.h"

namespace cycleprof {

/// The table of these ascends by key.
struct DigestEntry {
    u64 key = 0;  ///< The checksum of its name.
    Extent extent;
};

inline constexpr Section<DigestEntry> digests_section{"digests", sections::costs_version};

class DigestWriter {
public:
    template <typename... Parts>
    void add(std::string_view name, Parts&... parts) {
        Saver save(columns_[0]);
        save(parts...);
        add_packed(name, columns_.pack());
    }

    /// Appends the digests so far to an index, and their entries to `table`.
    void append_to(IndexWriter& writer, std::vector<DigestEntry>& table) const;

private:
    void add_packed(std::string_view name, std::string bytes);

    ColumnSet columns_;
    std::vector<std::pair<u64, std::string>> digests_;
};

/// Nothing if there is no such digest, or the selection is not plainly the whole run.
std::optional<std::string_view> find_digest(const Selection& selection, std::string_view name);

template <typename... Parts>
bool load_digest(const Selection& selection, std::string_view name, Parts&... parts) {
    const std::optional<std::string_view> bytes = find_digest(selection, name);
    if (!bytes) return false;
    PackedColumns columns(*bytes);
    Loader(columns.open(0))(parts...);
    return true;
}

/// For an id out of a digest.
void require_id(const Index& index, u64 id, size_t limit, bool may_be_absent = false);

}  // namespace cycleprof
