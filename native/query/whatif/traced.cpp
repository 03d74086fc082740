#include "query/whatif/traced.h"

#include <algorithm>
#include <cmath>

#include "analysis/timing/timed_op_builder.h"
#include "base/rounding.h"

namespace cycleprof {
namespace {

constexpr size_t stretch_size = 1024;
/// How many ops later a miss or a mispredict can still show at commit.
constexpr size_t reach = 256;
/// Each task starts with an empty core. Their size is fixed, so that no result depends on the
/// threads.
constexpr size_t blocks_per_task = 32;

struct ChangedOp {
    u32 at;  ///< In its block.
    bool hits;
    bool is_predicted;
};

/// Which troubles some ops have.
struct Troubles {
    bool spared_miss = false;
    bool other_miss = false;
    bool spared_mispredict = false;

    void add(Troubles more) {
        spared_miss |= more.spared_miss;
        other_miss |= more.other_miss;
        spared_mispredict |= more.spared_mispredict;
    }
};

/// One thread, a stretch of ops at a time.
///
/// A stretch's `memory` cycles are held against the trace itself, and so are closer to the truth
/// than a timeline with misses is. The timelines give only the part of them that is saved, and are
/// not needed where that is all or none.
class WhatIfThread {
public:
    explicit WhatIfThread(const Machine& machine)
        : builder_(machine),
          as_run_(machine),
          with_hits_(machine),
          all_hit_(machine),
          with_predictions_(machine),
          line_size_(machine.l1d ? machine.l1d->line_size : 64) {}

    /// Returns whether the stretch is full.
    bool add(const Event& event, ChangedOp op) {
        const Record& record = event.record;
        const bool is_late =
            event.outcome.missed || record.is(Record::found_late) || record.supplier > Supplier::l1;
        if (is_late || event.outcome.fill != Fill::none) {
            // A load that only waited for the line of one that now hits does not wait either.
            const u64 line = record.address.value / line_size_;
            u64& present = lines_present_[IntegerHash()(line) % lines_present_.size()];
            if (event.outcome.fill != Fill::none) present = op.hits ? line : no_line;
            op.hits |= present == line;
        }
        const bool is_spared = op.is_predicted && record.is(Record::mispredicted);
        if (is_late || is_spared) {
            const Troubles own{is_late && op.hits, is_late && !op.hits, is_spared};
            troubles_.add(own);
            events_.emplace_back(stretch_.size(), own);
        }
        weight_ = event.charge.weight;
        memory_cycles_ += u64{event.charge.causes[Cause::memory]} * weight_;
        stretch_.push_back(op);
        return stretch_.size() == stretch_size;
    }

    [[nodiscard]] bool needs_timing() const {
        return troubles_.spared_mispredict || (troubles_.spared_miss && troubles_.other_miss);
    }

    /// `block` has its stages if `needs_timing()`.
    void settle(const RecordBatch& batch, const Block& block, std::span<const StaticOp* const> ops,
                size_t thread_count) {
        double share = troubles_.spared_miss && !troubles_.other_miss ? 1 : 0;
        if (needs_timing()) {
            const Times before = times_;
            for (const ChangedOp op : stretch_)
                run(batch, block, op, ops_following(ops, block.records, op.at, thread_count),
                    *ops[op.at]);
            const i64 as_run = times_.as_run - before.as_run;
            const i64 with_hits = times_.with_hits - before.with_hits;
            const i64 all = as_run - (times_.all_hit - before.all_hit);
            if (troubles_.spared_miss && troubles_.other_miss && all > 0)
                share = std::clamp(
                    static_cast<double>(as_run - with_hits) / static_cast<double>(all), 0.0, 1.0);
            if (troubles_.spared_mispredict)
                saved_ += weight_ * static_cast<double>(with_hits - (times_.with_predictions -
                                                                     before.with_predictions));
        }
        saved_ += share * static_cast<double>(std::exchange(memory_cycles_, 0));
        if (stretch_.size() >= reach) troubles_ = {};
        for (const auto& [at, own] : events_)
            if (at + reach >= stretch_.size()) troubles_.add(own);
        events_.clear();
        stretch_.clear();
    }

    [[nodiscard]] double saved_cycles() const { return saved_; }

private:
    static constexpr u64 no_line = ~u64{0};

    struct Times {
        i64 as_run = 0;
        i64 with_hits = 0;
        i64 all_hit = 0;
        i64 with_predictions = 0;
    };

    void run(const RecordBatch& batch, const Block& block, ChangedOp changed,
             std::span<const StaticOp* const> following, const StaticOp& op) {
        const u32 at = changed.at;
        const Record& record = block.records[at];
        const bool is_mixed = troubles_.spared_miss && troubles_.other_miss;
        AccessOutcome outcome = batch.outcome(at);
        Transfer transfer;
        TimedOp timed = builder_.as_run(
            {block.first + at, op, record, block.stages[at], no_values_, outcome, transfer},
            following);
        if (is_mixed) times_.as_run = as_run_.run(timed).commit;
        if (changed.hits) timed.miss_cycles = 0;
        times_.with_hits = with_hits_.run(timed).commit;
        if (is_mixed) {
            TimedOp hitting = timed;
            hitting.miss_cycles = 0;
            times_.all_hit = all_hit_.run(hitting).commit;
        }
        if (changed.is_predicted) timed.redirects = record.is(Record::order_violation);
        if (troubles_.spared_mispredict)
            times_.with_predictions = with_predictions_.run(timed).commit;
    }

    TimedOpBuilder builder_;
    Timeline as_run_;
    Timeline with_hits_;
    Timeline all_hit_;
    Timeline with_predictions_;
    Times times_;
    Values no_values_;
    u64 line_size_;
    std::vector<u64> lines_present_ = std::vector<u64>(256, no_line);
    std::vector<ChangedOp> stretch_;
    std::vector<std::pair<size_t, Troubles>> events_;
    Troubles troubles_;  ///< Of the stretch, and of the end of the one before.
    u64 memory_cycles_ = 0;
    u32 weight_ = 1;
    double saved_ = 0;
};

/// What some blocks add to the estimate.
struct Spared {
    double cycles = 0;
    FavourCounts counts;
    /// Of the favoured ops and their objects: the troubles that they had, and the cycles that those
    /// caused.
    IntegerMap<Cost> ops;
    IntegerMap<AccessCost> objects;

    void add(const Event& event) {
        counts.add(event);
        const bool is_mispredicted = event.record.is(Record::mispredicted);
        if (event.charge.caused == 0 && !event.outcome.missed && !is_mispredicted) return;
        const u64 weight = event.charge.weight;
        const u64 misses = event.outcome.missed ? weight : 0;
        Cost& cost = ops[event.record.op];
        cost.caused += event.charge.caused * weight;
        cost.access.load_misses += misses;
        if (event.op.access != Access::load) {
            cost.mispredicts += is_mispredicted ? weight : 0;
            return;
        }
        AccessCost& of_object = objects[event.outcome.object];
        of_object.load_misses += misses;
        of_object.stall_cycles += event.charge.caused * weight;
    }

    void add(const Spared& more) {
        cycles += more.cycles;
        counts.add(more.counts);
        for (const auto& [op, cost] : more.ops) ops[op] += cost;
        for (const auto& [object, cost] : more.objects) objects[object] += cost;
    }
};

/// Some consecutive blocks.
class Task {
public:
    Task(const Selection& selection, const FavourMatcher& favours)
        : selection_(selection),
          favours_(favours),
          threads_(selection.index().trace().threads.size()) {}

    void run(size_t number) {
        ops_.clear();
        number_ = number;
        selection_.stream(number, batch_, [&](const Event& event) { take(event); });
        for (const auto& thread : threads_)
            if (thread) settle(*thread);
    }

    Spared finish() {
        for (const auto& thread : threads_) spared_.cycles += thread ? thread->saved_cycles() : 0;
        return std::move(spared_);
    }

private:
    void take(const Event& event) {
        const Record& record = event.record;
        if (record.is(Record::warm_up) || !selection_.has_thread(record.thread)) return;
        const u8 favours = favours_.of(event);
        if (favours != 0) spared_.add(event);
        std::unique_ptr<WhatIfThread>& thread = threads_[record.thread];
        if (!thread) thread = std::make_unique<WhatIfThread>(selection_.index().machine());
        if (thread->add(event,
                        {static_cast<u32>(event.index.value % records_per_block),
                         (favours & OpBatch::hits) != 0, (favours & OpBatch::is_predicted) != 0}))
            settle(*thread);
    }

    void settle(WhatIfThread& thread) {
        if (thread.needs_timing() && ops_.empty()) {
            selection_.read(number_, Block::with_stages, block_);
            for (const Record& record : block_.records)
                ops_.push_back(&selection_.index().ops()[record.op]);
        }
        thread.settle(batch_, block_, ops_, threads_.size());
    }

    const Selection& selection_;
    const FavourMatcher& favours_;
    std::vector<std::unique_ptr<WhatIfThread>> threads_;
    size_t number_ = 0;
    RecordBatch batch_;
    Block block_;
    std::vector<const StaticOp*> ops_;  ///< Empty until the block is decoded.
    Spared spared_;
};

/// Shares the saving among the ops that the favoured ones held up, by the blame that the index has.
CostChanges changes_of(const Index& index, const Spared& spared) {
    CostChanges changes;
    if (spared.counts.blamed_cycles == 0) return changes;
    const double scale = spared.cycles / static_cast<double>(spared.counts.blamed_cycles);
    const auto fall = [](double amount) { return static_cast<u64>(-std::llround(amount)); };
    for (const auto& [op, cost] : spared.ops)
        changes.ops[op] = {{.mispredicts = -cost.mispredicts},
                           {.load_misses = -cost.access.load_misses}};
    for (const Blame& blame : index.totals().blames) {
        const auto found = spared.ops.find(blame.culprit);
        if (found == spared.ops.end() || found->second.caused == 0) continue;
        const double share = static_cast<double>(found->second.caused) /
                             static_cast<double>(index.totals().ops[blame.culprit].caused);
        changes.ops[blame.victim].base_ticks +=
            fall(static_cast<double>(blame.cycles) * share * scale * ticks_per_cycle);
    }
    for (const auto& [object, cost] : spared.objects)
        changes.objects[object] = {.load_misses = -cost.load_misses,
                                   .stall_cycles = -cost.stall_cycles};
    return changes;
}

}  // namespace

Estimate estimate_from_trace(const Selection& selection, const Favours& favours) {
    const Index& index = selection.index();
    const FavourMatcher matcher(selection, favours);
    const std::vector<size_t> blocks = selection.blocks();
    std::vector<Spared> parts(divide_up(blocks.size(), blocks_per_task));
    in_parallel(parts.size(), [&](size_t worker, size_t part) {
        Task task(selection, matcher);
        for (size_t at = part * blocks_per_task;
             at < std::min(blocks.size(), (part + 1) * blocks_per_task); ++at) {
            if (worker == 0) selection.show_progress(blocks[at]);
            task.run(blocks[at]);
        }
        parts[part] = task.finish();
    });
    Spared all;
    for (const Spared& part : parts) all.add(part);
    all.cycles = std::max(all.cycles, 0.0);

    // The blame is a second estimate of the same thing, and both are as good as the model is.
    const i64 saved = std::llround(all.cycles);
    const auto blamed = static_cast<i64>(all.counts.blamed_cycles);
    const auto measured = static_cast<double>(index.trace().span());
    const auto modelled = static_cast<double>(index.analysis().modelled_cycles);
    const i64 margin = modelled == 0 ? 0
                                     : std::llround(all.cycles * std::abs(modelled - measured) /
                                                    std::max(modelled, measured));
    return {.saving = {saved, std::max<i64>(std::min(saved, blamed) - margin, 0),
                       std::max(saved, blamed) + margin},
            .favoured = all.counts,
            .changes = changes_of(index, all)};
}

}  // namespace cycleprof
