#pragma once

#include <optional>

#include "base/progress.h"
#include "query/profile.h"

namespace cycleprof {

/// The options that all queries share.
struct Options {
    std::optional<Cycle> from;
    std::optional<Cycle> to;
    std::optional<u32> thread;       ///< By the trace's own number.
    size_t limit = 10;               ///< On a ranking's rows or a history's entries; 0 for none.
    bool misses_only = false;        ///< In a history.
    std::optional<RecordIndex> now;  ///< A replay's position, which a history is then centred on.
};

/// One selected record, with all that is derived for it.
struct Event {
    RecordIndex index;
    const StaticOp& op;
    const Record& record;
    const Charge& charge;
    const Touch& touch;
};

/// The part of a run that a query is about: the records of some threads that commit in some cycles.
class Selection {
public:
    Selection(const Profile& profile, const Options& options, Progress& progress);

    [[nodiscard]] const Profile& profile() const { return profile_; }
    [[nodiscard]] const Index& index() const { return profile_.index(); }
    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] bool has_thread(size_t thread) const { return !thread_ || *thread_ == thread; }

    /// Ready-made for the whole run; otherwise summed by a scan, once.
    const Totals& totals();
    Coverage coverage();
    /// The selected cycles after the thread's last commit.
    [[nodiscard]] u64 unattributed_cycles(size_t thread) const;

    /// Calls `visit(event)` for each selected record, in order, of the blocks that pass `filter`.
    template <typename Visit>
    void scan(const BlockFilter* filter, Visit visit) {
        const std::span<const StaticOp> ops = index().ops();
        Block block;
        for (size_t number = 0; read_next(number, filter, block); ++number) {
            for (size_t at = 0; at < block.size(); ++at) {
                const Record& record = block.records[at];
                const StaticOp& op = ops[record.op];
                if (record.commit >= from_ && record.commit <= to_ && has_thread(op.thread) &&
                    !record.is(Record::warm_up))
                    visit(
                        Event{block.first + at, op, record, block.charges[at], block.touches[at]});
            }
        }
    }

private:
    /// Moves `number` on to the next block worth reading, and reads it.
    bool read_next(size_t& number, const BlockFilter* filter, Block& block);
    [[nodiscard]] bool is_whole_run() const;

    const Profile& profile_;
    Options options_;
    Progress& progress_;
    Cycle from_;
    Cycle to_;
    std::optional<size_t> thread_;
    std::optional<TotalsBuilder> summed_;
    std::optional<Totals> totals_;
};

}  // namespace cycleprof
