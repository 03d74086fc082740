#include "query/digests/store.h"

#include "base/checksum.h"

namespace cycleprof {

void DigestWriter::add_packed(std::string_view name, std::string bytes) {
    digests_.emplace_back(checksum(name), std::move(bytes));
}

void DigestWriter::append_to(IndexWriter& writer, std::vector<DigestEntry>& table) const {
    for (const auto& [key, bytes] : digests_) table.push_back({key, writer.append(bytes)});
}

std::optional<std::string_view> find_digest(const Selection& selection, std::string_view name) {
    const Options& options = selection.options();
    const IndexFile& file = selection.index().records().file();
    if (options.from || options.to || options.thread || options.focus ||
        !selection.profile().user_ranges().empty() || selection.profile().has_users_types() ||
        !file.has(digests_section))
        return std::nullopt;
    const std::span<const DigestEntry> table = file.read(digests_section);
    const u64 key = checksum(name);
    const auto found = std::ranges::lower_bound(table, key, {}, &DigestEntry::key);
    if (found == table.end() || found->key != key) return std::nullopt;
    return file.read(found->extent);
}

void require_id(const Index& index, u64 id, size_t limit, bool may_be_absent) {
    if (id >= limit && (!may_be_absent || id != no_id))
        index.records().file().fail_as_damaged("a digest contradicts its tables");
}

}  // namespace cycleprof
