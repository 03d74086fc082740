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

    /// Calls `visit(event, transfer)` for each of a sheet's records, selected or not.
    template <typename Visit>
    void stream(const Sheet& sheet, Visit visit) const {
        const Record* record = sheet.records.data();
        const Transfer* transfer = sheet.transfers.data();
        const Charge* const charges = sheet.charges.data();
        const Touch* const touches = sheet.touches.data();
        const StaticOp* const ops = ops_.data();
        RecordIndex at = sheet.first;
        for (const Sheet::Link link : sheet.links) {
            visit(Event{at, ops[record->op], *record, charges[link.charge], touches[link.touch]},
                  *transfer);
            ++at.value, ++record, ++transfer;
        }
    }

    /// The same for a block. Any thread may call it.
    template <typename Visit>
    void stream(size_t block, Visit visit) const {
        Sheet sheet;
        read(block, sheet);
        stream(sheet, visit);
    }

    /// The same for several blocks, which other threads decode ahead.
    template <typename Visit>
    void stream(const std::vector<size_t>& numbers, Visit visit) const {
        in_order<Sheet>(
            numbers.size(), [&](Sheet& sheet, size_t task) { read(numbers[task], sheet); },
            [&](const Sheet& sheet, size_t) {
                stream(sheet, visit);
                return true;
            },
            [&](size_t task) { show_progress(numbers[task]); });
    }

    /// Calls `visit(event)` for each selected record, in order.
    template <typename Visit>
    void scan(Visit visit) const {
        stream(blocks(), [&](const Event& event, Transfer) {
            if (contains(event)) visit(event);
        });
    }

    /// The same for those that `wants(event)`, in those of `numbers` that pass `filter`. Several
    /// threads decode and call `wants`; only this one calls `visit`.
    template <typename Wants, typename Visit>
    void scan(const std::vector<size_t>& numbers, const BlockFilter& filter, Wants wants,
              Visit visit) const {
        struct Sifted {
            Sheet sheet;
            std::vector<u16> wanted;
        };
        const std::vector<size_t> passed = passing(numbers, filter);
        in_order<Sifted>(
            passed.size(),
            [&](Sifted& it, size_t task) {
                read(passed[task], it.sheet);
                it.wanted.clear();
                stream(it.sheet, [&](const Event& event, Transfer) {
                    if (wants(event) && contains(event))
                        it.wanted.push_back(static_cast<u16>(event.index - it.sheet.first));
                });
            },
            [&](const Sifted& it, size_t) {
                for (const size_t at : it.wanted) visit(event_at(it.sheet, at));
                return true;
            },
            [&](size_t task) { show_progress(passed[task]); });
    }

    /// These decode a whole block, with the user's ranges applied. Any thread may call them.
    void read(size_t number, unsigned parts, Block& block) const;
    void read(size_t number, Sheet& sheet) const;

    [[nodiscard]] Event event_at(const Block& block, size_t at) const {
        const Record& record = block.records[at];
        return {block.first + at, ops_[record.op], record, block.charges[at], block.touches[at]};
    }

    [[nodiscard]] Event event_at(const Sheet& sheet, size_t at) const {
        const Record& record = sheet.records[at];
        return {sheet.first + at, ops_[record.op], record, sheet.charge(at), sheet.touch(at)};
    }

private:
    [[nodiscard]] std::vector<size_t> passing(const std::vector<size_t>& numbers,
                                              const BlockFilter& filter) const;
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
