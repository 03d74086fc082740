#include "query/whatif.h"

#include <algorithm>
#include <cmath>

#include "analysis/timing/recaster.h"
#include "base/error.h"

namespace cycleprof {
namespace {

/// Shares out the run's `memory` cycles, which are held against the trace itself and so are closer
/// to the truth than a timeline with misses is. The timelines give only the proportion.
class MemorySaving {
public:
    /// The two lags are those of the run behind the imagined one, and behind one with no miss.
    void add(u32 memory_cycles, i64 imagined_lag, i64 full_lag) {
        memory_cycles_ += memory_cycles;
        lags_ = {imagined_lag, full_lag};
        if (++ops_ % stretch == 0) settle();
    }

    double finish() {
        settle();
        return saved_;
    }

private:
    static constexpr u64 stretch = 1024;

    void settle() {
        const auto part = static_cast<double>(lags_.first - settled_.first);
        const auto whole = static_cast<double>(lags_.second - settled_.second);
        if (whole > 0)
            saved_ += std::exchange(memory_cycles_, 0) * std::clamp(part / whole, 0.0, 1.0);
        settled_ = lags_;
        if (std::exchange(was_idle_, whole <= 0)) memory_cycles_ = 0;
    }

    u64 ops_ = 0;
    double memory_cycles_ = 0;
    std::pair<i64, i64> lags_;
    std::pair<i64, i64> settled_;
    bool was_idle_ = false;
    double saved_ = 0;
};

/// One thread, timed as it ran, then with the loads that hit, then with the branches too.
class ImaginedThread {
public:
    ImaginedThread(const Machine& machine, const Hypothesis& hypothesis)
        : recaster_(machine),
          as_run_(machine),
          line_size_(machine.l1d ? machine.l1d->line_size : 64) {
        if (hypothesis.object || !hypothesis.hitting.empty()) {
            with_hits_.emplace(machine);
            all_hit_.emplace(machine);
        }
        if (!hypothesis.predicted.empty()) with_predictions_.emplace(machine);
    }

    void run(const Step& step, const Charge& charge, std::span<const StaticOp* const> following,
             bool hits, bool is_predicted) {
        TimedOp timed = recaster_.as_run(step, following);
        const i64 as_run = as_run_.run(timed).commit;
        i64 with_hits = as_run;
        if (with_hits_) {
            if (finds_its_line(timed, hits)) timed.miss_cycles = 0;
            with_hits = with_hits_->run(timed).commit;
            TimedOp hitting = timed;
            hitting.miss_cycles = 0;
            memory_.add(charge.causes[Cause::memory], as_run - with_hits,
                        as_run - all_hit_->run(hitting).commit);
        }
        if (is_predicted) timed.redirects = step.record.is(Record::order_violation);
        if (with_predictions_) branch_lag_ = with_hits - with_predictions_->run(timed).commit;
    }

    double saved_cycles() { return memory_.finish() + static_cast<double>(branch_lag_); }

private:
    static constexpr u64 no_line = ~u64{0};

    /// A load that only waited for the line of one that now hits does not wait either.
    bool finds_its_line(const TimedOp& timed, bool hits) {
        if (!timed.fills && timed.miss_cycles == 0) return false;
        const u64 line = timed.address.value / line_size_;
        u64& present = lines_present_[IntegerHash()(line) % lines_present_.size()];
        if (timed.fills) present = hits ? line : no_line;
        return hits || present == line;
    }

    Recaster recaster_;
    Timeline as_run_;
    std::optional<Timeline> with_hits_;
    std::optional<Timeline> all_hit_;
    std::optional<Timeline> with_predictions_;
    u64 line_size_;
    std::vector<u64> lines_present_ = std::vector<u64>(256, no_line);
    MemorySaving memory_;
    i64 branch_lag_ = 0;
};

class WhatIfQuery {
public:
    WhatIfQuery(Selection& selection, const Hypothesis& hypothesis)
        : selection_(selection),
          index_(selection.index()),
          hypothesis_(hypothesis),
          hits_(mask_of(hypothesis.hitting)),
          is_predicted_(mask_of(hypothesis.predicted)),
          threads_(index_.trace().threads.size()) {
        if (hypothesis.object) matcher_.emplace(selection.profile(), *hypothesis.object);
    }

    WhatIf run() {
        result_.coverage = selection_.coverage();
        Block block;
        std::vector<const StaticOp*> ops;
        for (size_t number = 0;
             selection_.read_next(number, nullptr, Block::with_stages | Block::with_charges, block);
             ++number) {
            ops.clear();
            for (const Record& record : block.records) ops.push_back(&index_.ops()[record.op]);
            for (size_t at = 0; at < block.size(); ++at)
                take(block, at, ops_following(std::span(ops).subspan(at), threads_.size()));
        }
        double saved = 0;
        for (const auto& thread : threads_) saved += thread ? thread->saved_cycles() : 0;
        result_.saved_cycles = static_cast<u64>(std::llround(std::max(saved, 0.0)));
        return result_;
    }

private:
    [[nodiscard]] std::vector<bool> mask_of(const std::vector<OpId>& ops) const {
        std::vector<bool> mask(index_.ops().size());
        for (const OpId op : ops) mask.at(op) = true;
        return mask;
    }

    void take(Block& block, size_t at, std::span<const StaticOp* const> following) {
        const Event event = selection_.event_at(block, at);
        const auto& [position, op, record, charge, touch] = event;
        if (record.is(Record::warm_up) || !selection_.has_thread(op.thread)) return;
        const bool is_selected = selection_.contains(event);
        const bool hits =
            is_selected && op.access == Access::load &&
            (hits_[record.op] || (matcher_ && matcher_->part_of(event).first.size != 0));
        const bool is_predicted = is_selected && op.flow != Flow::next && is_predicted_[record.op];
        result_.loads += hits ? 1 : 0;
        result_.load_misses += hits && touch.missed ? 1 : 0;
        result_.branches += is_predicted ? 1 : 0;
        result_.mispredicts += is_predicted && record.is(Record::mispredicted) ? 1 : 0;
        result_.blamed_cycles += hits || is_predicted ? charge.caused : 0;
        std::unique_ptr<ImaginedThread>& thread = threads_[op.thread];
        if (!thread) thread = std::make_unique<ImaginedThread>(index_.machine(), hypothesis_);
        thread->run({position, op, record, block.stages[at], no_values_, block.touches[at],
                     block.transfers[at]},
                    charge, following, hits, is_predicted);
    }

    Selection& selection_;
    const Index& index_;
    const Hypothesis& hypothesis_;
    std::vector<bool> hits_;
    std::vector<bool> is_predicted_;
    std::optional<TargetMatcher> matcher_;
    std::vector<std::unique_ptr<ImaginedThread>> threads_;
    Values no_values_;
    WhatIf result_;
};

}  // namespace

WhatIf imagine(Selection& selection, const Hypothesis& hypothesis) {
    const Abilities& tells = selection.index().analysis().tells;
    if (hypothesis.object || !hypothesis.hitting.empty()) require(tells.misses, "cache misses");
    if (!hypothesis.predicted.empty()) require(tells.mispredicts, "mispredicts");
    if (!selection.index().machine().core)
        fail("This trace tells too little of the pipeline to be timed again: see prof-summary.");
    return WhatIfQuery(selection, hypothesis).run();
}

}  // namespace cycleprof
