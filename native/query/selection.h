#pragma once

#include <memory>
#include <optional>

#include "base/progress.h"
#include "query/profile.h"
#include "query/region.h"

namespace cycleprof {

/// The options that all queries share.
struct Options {
    std::optional<Cycle> from;
    std::optional<Cycle> to;
    std::optional<u32> thread;       ///< By the trace's own number.
    size_t limit = 10;               ///< On a ranking's rows or a history's entries; 0 for none.
    bool misses_only = false;        ///< In a history.
    std::optional<RecordIndex> now;  ///< A replay's position, which a history is then centred on.
    std::shared_ptr<const Region> focus;
};

/// One record, with all that is derived for it.
struct Event {
    RecordIndex index;
    const StaticOp& op;
    const Record& record;
    const Charge& charge;
    const Touch& touch;
};

/// The part of a run that a query is about: the records of some threads that commit in some cycles,
/// and that are in the focus if there is one.
class Selection {
public:
    Selection(const Profile& profile, const Options& options, Progress& progress);

    [[nodiscard]] const Profile& profile() const { return profile_; }

    [[nodiscard]] const Index& index() const { return profile_.index(); }

    [[nodiscard]] const Options& options() const { return options_; }

    [[nodiscard]] Progress& progress() const { return progress_; }

    [[nodiscard]] std::pair<Cycle, Cycle> window() const { return {from_, to_}; }

    [[nodiscard]] bool has_thread(size_t thread) const { return !thread_ || *thread_ == thread; }

    [[nodiscard]] bool contains(const Event& event) const {
        return event.record.commit >= from_ && event.record.commit <= to_ &&
               has_thread(event.op.thread) && !event.record.is(Record::warm_up) &&
               (records_ == nullptr || records_->contains(event.index));
    }

    /// Ready-made for the whole run; otherwise summed by a scan, once.
    const Totals& totals();
    Coverage coverage();
    /// The time that the selection takes: threads that run side by side count once.
    u64 elapsed_ticks();

    /// The selected cycles before the thread starts, and after its last commit.
    [[nodiscard]] u64 unattributed_cycles(size_t thread) const;

    /// Calls `visit(event)` for each selected record, in order, of the blocks that pass `filter`.
    template <typename Visit>
    void scan(const BlockFilter* filter, Visit visit) {
        Block block;
        for (size_t number = 0; read_next(number, filter, Block::with_charges, block); ++number)
            visit_selected(block, visit);
    }

    /// The same, of just these blocks.
    template <typename Visit>
    void scan(const std::vector<size_t>& numbers, const BlockFilter& filter, Visit visit) {
        Block block;
        for (const size_t number : numbers) {
            if (number >= index().records().blocks().size() || !index().may_hold(number, filter))
                continue;
            read(number, Block::with_charges, block);
            visit_selected(block, visit);
        }
    }

    /// Moves `number` on to the next block that may hold a selected record, and reads it.
    bool read_next(size_t& number, const BlockFilter* filter, unsigned parts, Block& block) const;
    /// Reads any block, with the user's ranges applied.
    void read(size_t number, unsigned parts, Block& block) const;
    /// One past the last block that may hold a selected record.
    [[nodiscard]] size_t end_block() const;

    [[nodiscard]] Event event_at(const Block& block, size_t at) const {
        const Record& record = block.records[at];
        return {block.first + at, ops_[record.op], record, block.charges[at], block.touches[at]};
    }

private:
    template <typename Visit>
    void visit_selected(const Block& block, Visit& visit) const {
        for (size_t at = 0; at < block.size(); ++at)
            if (const Event event = event_at(block, at); contains(event)) visit(event);
    }

    void choose_thread(u32 id);
    [[nodiscard]] bool may_hold(size_t block) const;
    [[nodiscard]] bool is_whole_run() const;

    const Profile& profile_;
    std::span<const StaticOp> ops_;
    Options options_;
    Progress& progress_;
    Cycle from_;
    Cycle to_;
    std::optional<size_t> thread_;
    const RecordSet* records_ = nullptr;
    std::optional<TotalsBuilder> summed_;
    std::optional<Totals> totals_;
};

}  // namespace cycleprof
