#include "query/digests/digests.h"

#include <atomic>

#include "base/error.h"
#include "base/worker.h"
#include "query/calls/call_sums.h"
#include "query/calls/loops.h"
#include "query/digests/store.h"
#include "query/line_walk.h"
#include "query/var_walk.h"

namespace cycleprof {
namespace {

constexpr size_t fewest_blocks = 8;

using Maker = void (*)(Selection&, DigestWriter&);
constexpr std::array<Maker, 4> makers{digest_lines, digest_objects, digest_functions, digest_loops};

/// The kinds of digest are independent, so each thread takes the next that is not yet made.
class Workshop {
public:
    explicit Workshop(const Index& index) : index_(index) {}

    void work(const Progress::Listener& listener) noexcept {
        Progress progress([&](const std::string& line) {
            if (has_failed_) throw Cancelled();
            if (listener) listener(line);
        });
        try {
            for (size_t kind = next_++; kind < makers.size(); kind = next_++) {
                const Profile profile(index_, nullptr);
                Selection selection(profile, {}, progress);
                makers[kind](selection, made_[kind]);
            }
        } catch (...) {
            if (!has_failed_.exchange(true)) failure_ = std::current_exception();
        }
    }

    [[nodiscard]] size_t started() const { return std::min<size_t>(next_, makers.size()); }

    void append_to(IndexWriter& writer, std::vector<DigestEntry>& table) const {
        if (failure_) std::rethrow_exception(failure_);
        for (const DigestWriter& digests : made_) digests.append_to(writer, table);
    }

private:
    const Index& index_;
    std::array<DigestWriter, makers.size()> made_;
    std::atomic<size_t> next_ = 0;
    std::atomic<bool> has_failed_ = false;
    std::exception_ptr failure_;
};

}  // namespace

void write_digests(const Index& index, IndexWriter& writer, Progress& progress) {
    std::vector<DigestEntry> table;
    if (index.records().blocks().size() >= fewest_blocks) {
        const auto workshop = std::make_unique<Workshop>(index);
        {
            std::vector<std::jthread> others;
            while (others.size() + 1 < std::min<size_t>(worker_count(), makers.size()))
                others.push_back(start_worker([&] { workshop->work({}); }));
            workshop->work([&](const std::string&) {
                progress.update("Summing up       ", workshop->started(), makers.size() + 1);
            });
        }
        workshop->append_to(writer, table);
    }
    std::ranges::stable_sort(table, {}, &DigestEntry::key);
    writer.write(digests_section, table);
}

bool has_digests(const Records& records) { return records.file().has(digests_section); }

}  // namespace cycleprof
