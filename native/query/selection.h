#pragma once

#include <memory>
#include <optional>

#include "base/parallel.h"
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

    /// Those that may hold a selected record.
    [[nodiscard]] std::vector<size_t> blocks() const;
    /// Call it from the thread that started the query.
    void show_progress(size_t block) const;

    /// Calls `visit(event, transfer)` for each of a block's records, selected or not, with the
    /// user's ranges applied. Any thread may call it.
    template <typename Visit>
    void stream(size_t block, Visit visit) const {
        const bool has_ranges = !profile_.user_ranges().empty();
        index().stream(block, [&](RecordIndex at, const StaticOp& op, const Record& record,
                                  const Charge& charge, Touch& touch, Transfer transfer) {
            if (has_ranges && record.is(Record::has_address))
                profile_.apply_user_ranges(record, touch);
            visit(Event{at, op, record, charge, touch}, transfer);
        });
    }

    /// Calls `visit(event)` for each selected record, in order.
    template <typename Visit>
    void scan(Visit visit) const {
        for (const size_t block : blocks()) {
            show_progress(block);
            stream(block, [&](const Event& event, Transfer) {
                if (contains(event)) visit(event);
            });
        }
    }

    /// The same for those that `wants(event)`, in those of `numbers` that pass `filter`. Several
    /// threads decode and call `wants`; only this one calls `visit`.
    template <typename Wants, typename Visit>
    void scan(const std::vector<size_t>& numbers, const BlockFilter& filter, Wants wants,
              Visit visit) const {
        constexpr size_t round = 48;
        std::vector<std::vector<Kept>> kept(std::min(round, numbers.size()));
        for (size_t first = 0; first < numbers.size(); first += round) {
            show_progress(numbers[first]);
            in_parallel(std::min(round, numbers.size() - first), [&](size_t, size_t task) {
                const size_t block = numbers[first + task];
                if (block >= index().records().blocks().size() || !index().may_hold(block, filter))
                    return;
                stream(block, [&](const Event& event, Transfer) {
                    if (wants(event) && contains(event))
                        kept[task].push_back(
                            {event.index, event.record, event.charge, event.touch});
                });
            });
            for (std::vector<Kept>& events : kept) {
                for (const Kept& it : events)
                    visit(Event{it.index, ops_[it.record.op], it.record, it.charge, it.touch});
                events.clear();
            }
        }
    }

    /// Decodes a whole block, with the user's ranges applied. Any thread may call it.
    void read(size_t number, unsigned parts, Block& block) const;

    [[nodiscard]] Event event_at(const Block& block, size_t at) const {
        const Record& record = block.records[at];
        return {block.first + at, ops_[record.op], record, block.charges[at], block.touches[at]};
    }

private:
    struct Kept {
        RecordIndex index;
        Record record;
        Charge charge;
        Touch touch;
    };

    void choose_thread(u32 id);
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
