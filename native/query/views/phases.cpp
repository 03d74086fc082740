#include "query/views/phases.h"

#include "base/worker.h"
#include "query/views/unordered.h"

namespace cycleprof {
namespace {

class PhaseSummer {
public:
    PhaseSummer(const Index& index, Phases empty)
        : origins_(index.op_origins()), phases_(std::move(empty)) {}

    void add(const Event& event) {
        const Charge& charge = event.charge;
        const i64 commit = event.record.commit - phases_.first_cycle;
        add_record(part_at(commit), event.op, event.record,
                   {.share = charge.share, .caused = charge.caused}, event.touch);
        leaders_.add(part_, origins_[event.record.op].function, charge.ticks());
        if (charge.stall == 0) return;
        // The wait after its own mispredict follows the commit, and all else comes before it.
        spread(Cause::branch, commit + 1, charge.own_redirect);
        i64 start = commit - (charge.stall - charge.own_redirect);
        for (size_t number = 0; number < cause_count; ++number) {
            const auto cause = static_cast<Cause>(number);
            const u32 own = cause == Cause::branch ? charge.own_redirect : 0;
            spread(cause, start, charge.causes[cause] - own);
            start += charge.causes[cause] - own;
        }
    }

    [[nodiscard]] const std::vector<Cost>& parts() const { return phases_.parts; }
    [[nodiscard]] const Leaders& leaders() const { return leaders_; }

private:
    /// The first and the last part also take what lies beyond them.
    Cost& part_at(i64 cycle) {
        if (cycle < start_ || cycle >= end_) {
            const EvenParts& cut = phases_.cycles;
            part_ = cut.part_of(static_cast<u64>(std::max<i64>(cycle, 0)));
            start_ = static_cast<i64>(cut.start_of(part_));
            end_ = part_ + 1 == cut.count ? std::numeric_limits<i64>::max()
                                          : static_cast<i64>(cut.start_of(part_ + 1));
        }
        return phases_.parts[part_];
    }

    void spread(Cause cause, i64 start, u32 cycles) {
        for (const i64 end = start + cycles; start < end; start = end_) {
            Cost& part = part_at(start);
            const auto inside = static_cast<u64>(std::min(end, end_) - start);
            part.causes[cause] += inside;
            part.stall += inside;
        }
    }

    std::span<const OpOrigin> origins_;
    Phases phases_;
    Leaders leaders_;
    size_t part_ = 0;
    i64 start_ = 0;
    i64 end_ = 0;
};

}  // namespace

Phases sum_phases(const Selection& selection, size_t most_parts) {
    const auto [first, last] = selection.window();
    Phases phases{first, {static_cast<u64>(last - first) + 1, most_parts}};
    phases.parts.resize(phases.cycles.count);
    std::vector<PhaseSummer> summers(most_workers, PhaseSummer(selection.index(), phases));
    scan_unordered(selection,
                   [&](size_t worker, const Event& event) { summers[worker].add(event); });
    Leaders leaders;
    for (const PhaseSummer& summer : summers) {
        leaders.add(summer.leaders());
        for (size_t part = 0; part < phases.parts.size(); ++part)
            phases.parts[part] += summer.parts()[part];
    }
    phases.stretches = leaders.stretches(selection.index());
    return phases;
}

}  // namespace cycleprof
