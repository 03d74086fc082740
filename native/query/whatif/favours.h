#pragma once

#include "model/simulator.h"
#include "query/targets.h"

namespace cycleprof {

/// What is supposed to go better, in the selected part of the run.
struct Favours {
    std::vector<Target> objects;  ///< Their loads hit.
    std::vector<OpId> hitting;
    std::vector<OpId> predicted;

    [[nodiscard]] bool has_hits() const { return !objects.empty() || !hitting.empty(); }
    [[nodiscard]] bool is_empty() const { return !has_hits() && predicted.empty(); }
};

/// Of the loads and branches that are favoured, in the run as it was.
struct FavourCounts {
    u64 loads = 0;
    u64 load_misses = 0;
    u64 branches = 0;
    u64 mispredicts = 0;
    u64 blamed_cycles = 0;

    void add(const Event& event) {
        const u64 weight = event.charge.weight;
        (event.op.access == Access::load ? loads : branches) += weight;
        if (event.op.access == Access::load) {
            load_misses += event.outcome.missed ? weight : 0;
        } else {
            mispredicts += event.record.is(Record::mispredicted) ? weight : 0;
        }
        blamed_cycles += event.charge.caused * weight;
    }
    void add(const FavourCounts& more) {
        loads += more.loads;
        load_misses += more.load_misses;
        branches += more.branches;
        mispredicts += more.mispredicts;
        blamed_cycles += more.blamed_cycles;
    }
};

class FavourMatcher {
public:
    FavourMatcher(const Selection& selection, const Favours& favours)
        : selection_(selection), of_ops_(selection.index().ops().size()) {
        for (const OpId op : favours.hitting) of_ops_.at(op) |= OpBatch::hits;
        for (const OpId op : favours.predicted) of_ops_.at(op) |= OpBatch::is_predicted;
        for (const Target& object : favours.objects)
            objects_.emplace_back(selection.profile(), object);
    }

    /// Bits of `OpBatch::Favour`.
    [[nodiscard]] u8 of(const Event& event) const {
        const bool loads = event.op.access == Access::load;
        const bool branches = event.op.flow != Flow::next;
        if (!(loads || branches) || !selection_.contains(event)) return 0;
        const auto has_it = [&](const TargetMatcher& it) {
            return it.part_of(event).first.size != 0;
        };
        const u8 own = of_ops_[event.record.op];
        const bool hits =
            loads && ((own & OpBatch::hits) != 0 || std::ranges::any_of(objects_, has_it));
        return static_cast<u8>((hits ? OpBatch::hits : 0) |
                               (branches ? own & OpBatch::is_predicted : 0));
    }

private:
    const Selection& selection_;
    std::vector<u8> of_ops_;
    std::vector<TargetMatcher> objects_;
};

}  // namespace cycleprof
