#include "query/whatif/tally.h"

#include <cmath>

namespace cycleprof {
namespace {

constexpr std::array deep_misses{Misses::l2, Misses::l3, Misses::tlb};

i64 growth(bool before, bool after) { return (after ? 1 : 0) - (before ? 1 : 0); }

}  // namespace

TrialTally::TrialTally(const Selection& selection, bool is_of_selection, bool wants_changes)
    : is_of_selection_(is_of_selection),
      counts_elapsed_(is_of_selection && selection.index().trace().threads.size() > 1 &&
                      !selection.has_one_thread() &&
                      !(selection.options().focus && selection.options().focus->records)),
      reach_(selection.index().machine().core.value().reorder_buffer),
      threads_(selection.index().trace().threads.size()) {
    if (!wants_changes) return;
    ops_.resize(selection.index().ops().size());
    objects_.resize(selection.index().objects().size() + selection.profile().user_ranges().size());
}

void TrialTally::add(const TrialBlock& it, std::span<const SimulatedOp> before,
                     std::span<const SimulatedOp> after) {
    // Over fewer instructions, the model and the trace differ in where they put the same stall.
    constexpr size_t judged_together = 1024;
    const std::vector<u32>& weights = it.weights.at(is_of_selection_ ? 0 : 1);
    const auto time = counts_elapsed_ ? &SimulatedOp::advance : &SimulatedOp::gap;
    for (size_t first = 0; first < before.size(); first += judged_together) {
        u64 old_cycles = 0;
        u64 new_cycles = 0;
        u64 modelled = 0;
        u64 measured_ticks = 0;
        for (size_t at = first; at < std::min(before.size(), first + judged_together); ++at) {
            const u64 weight = weights[at];
            old_cycles += before[at].*time * weight;
            new_cycles += after[at].*time * weight;
            modelled += before[at].gap * weight;
            measured_ticks += it.measured_ticks[at] * weight;
        }
        before_ += old_cycles;
        after_ += new_cycles;
        const double measured = static_cast<double>(measured_ticks) / ticks_per_cycle;
        const double scale = std::max({static_cast<double>(modelled), measured, 1.0});
        const double error = std::abs(static_cast<double>(modelled) - measured) / scale;
        const double change =
            std::abs(static_cast<double>(old_cycles) - static_cast<double>(new_cycles));
        local_margin_ += error * change;
        changed_ += change;
        squared_errors_ += error * error * scale;
        judged_ += scale;
    }
    if (!ops_.empty()) add_changes(it, before, after);
}

void TrialTally::add_changes(const TrialBlock& it, std::span<const SimulatedOp> before,
                             std::span<const SimulatedOp> after) {
    const std::vector<u32>& weights = it.weights.at(is_of_selection_ ? 0 : 1);
    for (size_t at = 0; at < before.size(); ++at) {
        const Record& record = it.block.records[at];
        const SimulatedOp& old = before[at];
        const SimulatedOp& now = after[at];
        const i64 weight = weights[at];
        Thread& thread = threads_[record.thread];
        const OpId previous = std::exchange(thread.last_op, record.op);
        ++thread.since_late;
        if (it.block.outcomes[at].object != no_id &&
            (old.was_late || now.was_late || (old.misses.kinds | now.misses.kinds) != 0)) {
            thread.late_object = it.block.outcomes[at].object;
            thread.since_late = 0;
            for (Change* change : {&ops_[record.op], &objects_.at(thread.late_object)}) {
                if (it.ops[at]->access == Access::load)
                    change->late_loads += weight * growth(old.was_late, now.was_late);
                for (size_t kind = 0; kind < deep_misses.size(); ++kind)
                    change->misses[kind] += weight * growth(old.misses.has(deep_misses[kind]),
                                                            now.misses.has(deep_misses[kind]));
            }
        }
        const i64 cycles = weight * (i64{now.gap} - old.gap);
        if (old.follows_mispredict || now.follows_mispredict) {
            // As in the trace, the wait for the right path is the branch's.
            ops_[previous].cycles += cycles;
            ops_[previous].mispredicts +=
                weight * growth(old.follows_mispredict, now.follows_mispredict);
            if (old.follows_mispredict != now.follows_mispredict) continue;
        } else if (cycles != 0) {
            ops_[record.op].cycles += cycles;
        }
        if (thread.late_object != no_id && thread.since_late <= reach_)
            objects_[thread.late_object].cycles += cycles;
    }
}

AccessCost TrialTally::accesses_of(const Change& change) {
    return {.load_misses = static_cast<u64>(change.late_loads),
            .l2_misses = static_cast<u64>(change.misses[0]),
            .l3_misses = static_cast<u64>(change.misses[1]),
            .tlb_misses = static_cast<u64>(change.misses[2])};
}

Estimate TrialTally::result(double scale) const {
    const auto scaled = [&](auto cycles) {
        return std::llround(static_cast<double>(cycles) * scale);
    };
    const i64 saved = scaled(before_) - scaled(after_);
    const i64 margin =
        scaled(local_margin_ + changed_ * std::sqrt(squared_errors_ / std::max(judged_, 1.0)));
    Estimate result{.saving = {saved, saved - margin, saved + margin},
                    .modelled_cycles = std::pair<u64, u64>(scaled(before_), scaled(after_)),
                    .share = 1 / scale};
    for (OpId op = 0; op < ops_.size(); ++op) {
        const Change& it = ops_[op];
        if (it == Change{}) continue;
        result.changes.ops[op] = {{.base_ticks = static_cast<u64>(it.cycles * ticks_per_cycle),
                                   .mispredicts = static_cast<u64>(it.mispredicts)},
                                  accesses_of(it)};
    }
    for (ObjectId object = 0; object < objects_.size(); ++object) {
        const Change& it = objects_[object];
        if (it == Change{}) continue;
        (result.changes.objects[object] = accesses_of(it)).stall_cycles =
            static_cast<u64>(it.cycles);
    }
    return result;
}

}  // namespace cycleprof
