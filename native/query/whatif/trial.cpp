#include "query/whatif/trial.h"

#include <cmath>
#include <deque>

#include "query/sums.h"
#include "query/whatif/recall.h"
#include "query/whatif/tally.h"

namespace cycleprof {
namespace {

/// One simulation. It keeps the results of two blocks, so that one can be tallied as the next runs.
class Runner {
public:
    Runner(const Selection& selection, const Variant& variant, u64 offset, TrialOptions options)
        : selection_(selection),
          simulator_(variant.machine, selection.index().trace(), options.mispredicts) {
        if (variant.layouts) relocation_.emplace(variant.layouts, offset);
        if (!variant.favours.is_empty()) matcher_.emplace(selection, variant.favours);
    }

    void run(const TrialBlock& it, size_t step) {
        OpBatch batch{it.block.records, it.ops, it.block.flushed, {}, it.block.interludes};
        if (relocation_) relocate(it.block, batch);
        if (matcher_) favour(it, batch);
        simulator_.run(batch, results_.at(step % 2));
    }

    [[nodiscard]] std::span<const SimulatedOp> results(size_t step) const {
        return results_.at(step % 2);
    }
    [[nodiscard]] const FavourCounts& favoured() const { return favoured_; }

private:
    void relocate(const Block& block, OpBatch& batch) {
        const std::vector<ThreadInfo>& threads = selection_.index().trace().threads;
        const auto space_at = [&](size_t at) {
            return space_bits(threads[block.records[at].thread].address_space);
        };
        relocation_->start_round();
        records_ = block.records;
        flushed_ = block.flushed;
        for (size_t at = 0; at < records_.size(); ++at) {
            if (!records_[at].is(Record::has_address)) continue;
            u64& address = records_[at].address.value;
            address =
                relocation_->of_access(address ^ space_at(at), block.outcomes[at]) ^ space_at(at);
        }
        for (auto& [before, op] : flushed_)
            if (op.address)
                op.address->value = relocation_->of_address(op.address->value ^ space_at(before)) ^
                                    space_at(before);
        interludes_.clear();
        for (const Interlude& it : block.interludes) {
            if (it.as<SetBytes>() != nullptr) continue;
            if (auto* lines = std::get_if<WarmLines>(&interludes_.emplace_back(it).what))
                relocation_->relocate(*lines);
        }
        batch.interludes = interludes_;
        batch.records = records_;
        batch.flushed = flushed_;
    }

    void favour(const TrialBlock& it, OpBatch& batch) {
        favours_.resize(it.block.size());
        for (size_t at = 0; at < favours_.size(); ++at) {
            const Event event = selection_.event_at(it.block, at);
            favours_[at] = matcher_->of(event);
            if (favours_[at] != 0 && it.weights[0][at] != 0) favoured_.add(event);
        }
        batch.favours = favours_;
    }

    const Selection& selection_;
    Simulator simulator_;
    std::optional<Relocation> relocation_;
    std::optional<FavourMatcher> matcher_;
    std::vector<Record> records_;
    std::vector<PlacedFlush> flushed_;
    std::vector<Interlude> interludes_;
    std::vector<u8> favours_;
    FavourCounts favoured_;
    std::array<std::vector<SimulatedOp>, 2> results_;
};

/// Returns the measured ticks of its selected records.
u64 decode(const Selection& selection, const Plan& plan, size_t number, TrialBlock& it) {
    const Plan::Step step = plan.steps[number];
    selection.read(step.block,
                   Block::with_charges | Block::with_flushed_ops | Block::with_interludes,
                   it.block);
    recall_lines(selection.index(), number == 0 ? 0 : plan.steps[number - 1].block + 1, step.block,
                 it.block);
    const size_t size = it.block.size();
    it.ops.resize(size);
    it.measured_ticks.resize(size);
    for (std::vector<u32>& weights : it.weights) weights.resize(size);
    u64 ticks = 0;
    for (size_t at = 0; at < size; ++at) {
        const Event event = selection.event_at(it.block, at);
        const bool counts = step.is_counted && !event.record.is(Record::warm_up) &&
                            selection.has_thread(event.record.thread);
        it.ops[at] = &event.op;
        it.measured_ticks[at] = event.charge.ticks();
        it.weights[1][at] = !counts ? 0 : plan.is_even ? 1 : event.charge.weight;
        it.weights[0][at] = selection.contains(event) ? it.weights[1][at] : 0;
        ticks += it.measured_ticks[at] * it.weights[0][at];
    }
    return ticks;
}

}  // namespace

std::vector<Estimate> run_trial(Selection& selection, const Plan& plan,
                                const std::vector<std::pair<const Variant*, u64>>& variants,
                                TrialOptions options) {
    std::deque<Runner> runners;
    std::deque<TrialTally> tallies;
    for (const auto& [variant, offset] : variants) {
        runners.emplace_back(selection, *variant, offset, options);
        tallies.emplace_back(selection, variant->is_of_selection, options.wants_changes);
    }
    const Runner& as_run =
        runners.emplace_back(selection, Variant{selection.index().machine()}, 0, options);

    // In each round one block is decoded, the one before it simulated, and the one before that
    // tallied.
    std::array<TrialBlock, 3> blocks;
    const size_t count = plan.steps.size();
    u64 counted_ticks = 0;
    for (size_t round = 0; round < count + 2; ++round) {
        selection.progress().update("Simulating", round, count + 2);
        in_parallel(runners.size() + 1 + tallies.size(), [&](size_t, size_t task) {
            if (task < runners.size()) {
                if (round - 1 < count) runners[task].run(blocks.at((round - 1) % 3), round - 1);
            } else if (task == runners.size()) {
                if (round < count)
                    counted_ticks += decode(selection, plan, round, blocks.at(round % 3));
            } else if (round >= 2) {
                const size_t at = task - runners.size() - 1;
                tallies[at].add(blocks.at((round - 2) % 3), as_run.results(round),
                                runners[at].results(round));
            }
        });
    }
    const double scale = counted_ticks == 0
                             ? 1
                             : static_cast<double>(total_of(selection.totals()).ticks()) /
                                   static_cast<double>(counted_ticks);
    std::vector<Estimate> results;
    for (size_t at = 0; at < tallies.size(); ++at)
        results.emplace_back(tallies[at].result(scale)).favoured = runners[at].favoured();
    return results;
}

std::vector<Estimate> estimate(Selection& selection, const Plan& plan,
                               const std::vector<Variant>& variants, TrialOptions options) {
    std::vector<std::pair<const Variant*, u64>> placed;
    placed.reserve(3 * variants.size());
    for (const Variant& variant : variants) placed.emplace_back(&variant, 0);
    const std::vector<std::pair<const Variant*, u64>> in_place = placed;
    for (const Variant& variant : variants) {
        // A third and two thirds of the way round the sets, and never a power of two.
        const Cache& cache = variant.machine.l1d.value();
        for (const u64 thirds : {1, 2})
            if (variant.layouts)
                placed.emplace_back(&variant, (cache.sets * thirds / 3 | 1) * cache.line_size);
    }
    if (placed.size() == variants.size()) return run_trial(selection, plan, placed, options);

    const Plan part = bounded_plan(selection);
    const bool is_all = part.steps.size() == plan.steps.size();
    const std::vector<Estimate> tried =
        run_trial(selection, part, placed, {options.mispredicts, options.wants_changes && is_all});
    std::vector<Estimate> results =
        is_all ? std::vector(tried.begin(), tried.begin() + std::ssize(variants))
               : run_trial(selection, plan, in_place, options);
    for (size_t at = variants.size(); at < placed.size(); at += 2) {
        const auto number = static_cast<size_t>(placed[at].first - variants.data());
        std::array own{&tried[number], &tried[at], &tried[at + 1]};
        const i64 lead = results[number].saving.cycles - own[0]->saving.cycles;
        std::ranges::sort(own, {}, [](const Estimate* it) { return it->saving.cycles; });
        // Where no placement is known to be the real one, the middle one is the safest.
        if (is_all && selection.index().trace().traits.hides_placement) results[number] = *own[1];
        Saving& saving = results[number].saving;
        // The margins of a part are wider than those of the whole, as it starts colder.
        for (const Estimate* it : own) {
            saving.low = std::min(saving.low, is_all ? it->saving.low : it->saving.cycles + lead);
            saving.high =
                std::max(saving.high, is_all ? it->saving.high : it->saving.cycles + lead);
        }
    }
    return results;
}

}  // namespace cycleprof
