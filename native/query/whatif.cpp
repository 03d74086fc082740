#include "query/whatif.h"

#include <algorithm>
#include <cmath>

#include "analysis/timing/timed_op_builder.h"
#include "base/error.h"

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
        memory_cycles_ += event.charge.causes[Cause::memory];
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
                saved_ += static_cast<double>(with_hits -
                                              (times_.with_predictions - before.with_predictions));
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
    double saved_ = 0;
};

struct Changes {
    std::vector<bool> hits;
    std::vector<bool> is_predicted;
    std::vector<TargetMatcher> objects;

    [[nodiscard]] bool makes_hit(const Event& load) const {
        return hits[load.record.op] || std::ranges::any_of(objects, [&](const TargetMatcher& it) {
                   return it.part_of(load).first.size != 0;
               });
    }
};

/// Some consecutive blocks.
class Task {
public:
    Task(const Selection& selection, const Changes& changed)
        : selection_(selection),
          changes_(changed),
          threads_(selection.index().trace().threads.size()) {}

    void run(size_t number) {
        ops_.clear();
        number_ = number;
        selection_.stream(number, batch_, [&](const Event& event) { take(event); });
        for (const auto& thread : threads_)
            if (thread) settle(*thread);
    }

    /// The counts, and the cycles saved.
    [[nodiscard]] std::pair<WhatIf, double> result() const {
        double saved = 0;
        for (const auto& thread : threads_) saved += thread ? thread->saved_cycles() : 0;
        return {counts_, saved};
    }

private:
    void take(const Event& event) {
        const auto& [position, op, record, charge, outcome] = event;
        if (record.is(Record::warm_up) || !selection_.has_thread(record.thread)) return;
        const bool hits =
            op.access == Access::load && selection_.contains(event) && changes_.makes_hit(event);
        const bool is_predicted =
            op.flow != Flow::next && changes_.is_predicted[record.op] && selection_.contains(event);
        if (hits || is_predicted) {
            counts_.loads += hits ? 1 : 0;
            counts_.load_misses += hits && outcome.missed ? 1 : 0;
            counts_.branches += is_predicted ? 1 : 0;
            counts_.mispredicts += is_predicted && record.is(Record::mispredicted) ? 1 : 0;
            counts_.blamed_cycles += charge.caused;
        }
        std::unique_ptr<WhatIfThread>& thread = threads_[record.thread];
        if (!thread) thread = std::make_unique<WhatIfThread>(selection_.index().machine());
        if (thread->add(event,
                        {static_cast<u32>(position.value % records_per_block), hits, is_predicted}))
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
    const Changes& changes_;
    std::vector<std::unique_ptr<WhatIfThread>> threads_;
    size_t number_ = 0;
    RecordBatch batch_;
    Block block_;
    std::vector<const StaticOp*> ops_;  ///< Empty until the block is decoded.
    WhatIf counts_;
};

std::vector<bool> mask_of(const Index& index, const std::vector<OpId>& ops) {
    std::vector<bool> mask(index.ops().size());
    for (const OpId op : ops) mask.at(op) = true;
    return mask;
}

}  // namespace

WhatIf what_if(Selection& selection, const Hypothesis& hypothesis) {
    const Index& index = selection.index();
    const Abilities& tells = index.analysis().tells;
    if (!hypothesis.objects.empty() || !hypothesis.hitting.empty())
        require(tells.misses, "cache misses");
    if (!hypothesis.predicted.empty()) require(tells.mispredicts, "mispredicts");
    if (!index.machine().core)
        fail("This trace tells too little of the pipeline to be timed again: see prof-summary.");
    Changes changed{mask_of(index, hypothesis.hitting), mask_of(index, hypothesis.predicted)};
    for (const Target& object : hypothesis.objects)
        changed.objects.emplace_back(selection.profile(), object);
    const std::vector<size_t> blocks = selection.blocks();
    std::vector<std::pair<WhatIf, double>> parts((blocks.size() + blocks_per_task - 1) /
                                                 blocks_per_task);
    in_parallel(parts.size(), [&](size_t worker, size_t part) {
        Task task(selection, changed);
        for (size_t at = part * blocks_per_task;
             at < std::min(blocks.size(), (part + 1) * blocks_per_task); ++at) {
            if (worker == 0) selection.show_progress(blocks[at]);
            task.run(blocks[at]);
        }
        parts[part] = task.result();
    });
    WhatIf result{selection.coverage(),
                  Selection(selection.profile(), {}, selection.progress()).coverage().ticks};
    double saved = 0;
    for (const auto& [counts, cycles] : parts) {
        result.loads += counts.loads;
        result.load_misses += counts.load_misses;
        result.branches += counts.branches;
        result.mispredicts += counts.mispredicts;
        result.blamed_cycles += counts.blamed_cycles;
        saved += cycles;
    }
    result.saved_cycles = static_cast<u64>(std::llround(std::max(saved, 0.0)));
    return result;
}

}  // namespace cycleprof
