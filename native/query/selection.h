#pragma once

#include <memory>
#include <optional>

#include "base/parallel.h"
#include "base/progress.h"
#include "index/positions.h"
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
    /// Samples are chosen by these in place of cycles and a focus. The event is a name or the start
    /// of one, or empty for the first that suits. Times count from the recording's first sample.
    std::string event;
    std::optional<u64> from_ns, to_ns;
    bool keeps_skid = false;  ///< Each sample stays at the address that perf gave.
};

/// One record, with all that is derived for it.
struct Event {
    RecordIndex index;
    const StaticOp& op;
    const Record& record;
    const Charge& charge;
    const AccessOutcome& outcome;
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
    /// Whether one was chosen, of several.
    [[nodiscard]] bool has_one_thread() const { return thread_.has_value(); }
    [[nodiscard]] bool has_thread(size_t thread) const { return !thread_ || *thread_ == thread; }

    [[nodiscard]] bool contains(const Event& event) const {
        return event.record.commit >= from_ && event.record.commit <= to_ &&
               has_thread(event.record.thread) && !event.record.is(Record::warm_up) &&
               (records_ == nullptr || records_->contains(event.index));
    }

    /// Whether a block's records of the selected threads all are selected. It may say no wrongly.
    [[nodiscard]] bool contains_all(const RecordBatch& batch) const;

    /// Ready-made for the whole run; otherwise summed by a scan, once.
    const Totals& totals();
    Coverage coverage();
    /// The time that the selection takes: threads that run side by side count once.
    u64 elapsed_ticks();
    /// The selected cycles before the thread starts, and after its last commit in each window.
    [[nodiscard]] u64 unattributed_cycles(size_t thread) const;

    /// Those that may hold a selected record.
    [[nodiscard]] std::vector<size_t> blocks() const;
    /// Call it from the thread that started the query.
    void show_progress(size_t block) const;

    /// Calls `visit(event)` for a batch's records from `begin` to before `end`, selected or not.
    template <typename Visit>
    void stream(const RecordBatch& batch, size_t begin, size_t end, Visit visit) const {
        const Record* const records = batch.records.data();
        const u16* const charge_links = batch.charge_links.data();
        const u16* const outcome_links = batch.outcome_links.data();
        const Charge* const charges = batch.charges.data();
        const AccessOutcome* const outcomes = batch.outcomes.data();
        const StaticOp* const ops = ops_.data();
        const RecordIndex first = batch.first;
        for (size_t at = begin; at < end; ++at) {
            visit(Event{first + at, ops[records[at].op], records[at], charges[charge_links[at]],
                        outcomes[outcome_links[at]]});
        }
    }

    /// The same for a whole block, which is decoded into `batch`. Any thread may call it.
    template <typename Visit>
    void stream(size_t block, RecordBatch& batch, Visit visit) const {
        read(block, batch);
        stream(batch, 0, batch.size(), visit);
    }

    /// Calls `visit(event)` for each selected record, in order and on this thread.
    template <typename Visit>
    void scan(Visit visit) const {
        RecordBatch batch;
        for (const size_t block : blocks()) {
            show_progress(block);
            stream(block, batch, [&](const Event& event) {
                if (contains(event)) visit(event);
            });
        }
    }

    /// Calls `visit(event)` for each selected record of `ops` in the blocks `numbers`: in order,
    /// but on any thread.
    template <typename Visit>
    void scan_ops(const std::vector<size_t>& numbers, std::span<const OpId> ops,
                  Visit visit) const {
        std::vector<u8> is_wanted(ops_.size());
        std::vector<RunSet::Run> runs;
        for (const OpId op : ops) {
            is_wanted[op] = 1;
            runs.push_back({op, op});
        }
        const auto pick = [wanted = is_wanted.data()](const RecordBatch& batch, Positions& picked) {
            size_t at = 0;
            for (const Record& record : batch.records) picked.add_if(wanted[record.op] != 0, at++);
        };
        sift(passing(numbers, {BlockFilter::ops, RunSet(std::move(runs))}), pick, visit);
    }

    /// Likewise for the accesses that have an address and that `wants(event)`, which several
    /// threads call at once. The blocks that fail `filter` must have none.
    template <typename Wants, typename Visit>
    void scan_accesses(const std::vector<size_t>& numbers, const BlockFilter& filter, Wants wants,
                       Visit visit) const {
        const auto pick = [&](const RecordBatch& batch, Positions& picked) {
            for (const size_t at : batch.accesses)
                picked.add_if(
                    batch.records[at].is(Record::has_address) && wants(event_at(batch, at)), at);
        };
        sift(passing(numbers, filter), pick, visit);
    }

    /// These decode a whole block, with the user's ranges applied. Any thread may call them.
    void read(size_t number, unsigned parts, Block& block) const;
    void read(size_t number, RecordBatch& batch) const;

    [[nodiscard]] Event event_at(const Block& block, size_t at) const {
        const Record& record = block.records[at];
        return {block.first + at, ops_[record.op], record, block.charges[at], block.outcomes[at]};
    }

    [[nodiscard]] Event event_at(const RecordBatch& batch, size_t at) const {
        const Record& record = batch.records[at];
        return {batch.first + at, ops_[record.op], record, batch.charge(at), batch.outcome(at)};
    }

private:
    template <typename Pick, typename Visit>
    void sift(const std::vector<size_t>& numbers, Pick pick, Visit visit) const {
        struct Sifted {
            RecordBatch batch;
            std::vector<u16> picked;
        };
        in_order<Sifted>(
            numbers.size(),
            [&](Sifted& it, size_t task) {
                read(numbers[task], it.batch);
                Positions::Storage storage;
                Positions picked(storage);
                pick(it.batch, picked);
                it.picked.assign(picked.begin(), picked.end());
            },
            [&](const Sifted& it, size_t) {
                for (const size_t at : it.picked)
                    if (const Event event = event_at(it.batch, at); contains(event)) visit(event);
                return true;
            },
            [&](size_t task) { show_progress(numbers[task]); });
    }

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
