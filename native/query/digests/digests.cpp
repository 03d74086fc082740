#include "query/digests/digests.h"

#include <atomic>

#include "base/error.h"
#include "query/calls/call_sums.h"
#include "query/calls/loops.h"
#include "query/digests/segments.h"
#include "query/line_walk.h"
#include "query/var_walk.h"

namespace cycleprof {
namespace {

constexpr size_t fewest_blocks = 8;

using Maker = void (*)(Selection&, DigestWriter&);
/// The slowest first.
constexpr std::array<Maker, 5> makers{digest_loops, digest_lines, digest_objects, digest_functions,
                                      digest_segments};

}  // namespace

void write_digests(const Index& index, IndexWriter& writer, Progress& progress) {
    std::vector<DigestEntry> table;
    if (index.records().blocks().size() >= fewest_blocks) {
        std::vector<DigestWriter> made(makers.size());
        std::atomic<bool> is_cancelled = false;
        const auto make = [&](size_t worker, size_t kind) {
            Progress own([&](const std::string&) {
                if (is_cancelled) throw Cancelled();
                if (worker == 0) progress.update("Summing up       ", kind + 1, makers.size() + 1);
            });
            const Profile profile(index);
            Selection selection(profile, {}, own);
            try {
                makers[kind](selection, made[kind]);
            } catch (...) {
                is_cancelled = true;
                throw;
            }
        };
        // Each needs memory for every op.
        constexpr size_t most_ops_at_once = 500'000;
        if (index.ops().size() <= most_ops_at_once) {
            in_parallel(makers.size(), make);
        } else {
            for (size_t kind = 0; kind < makers.size(); ++kind) make(0, kind);
        }
        for (const DigestWriter& digests : made) digests.append_to(writer, table);
    }
    std::ranges::stable_sort(table, {}, &DigestEntry::key);
    writer.write(digests_section, table);
}

bool has_digests(const Records& records) { return records.file().has(digests_section); }

}  // namespace cycleprof
