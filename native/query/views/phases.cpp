#include "query/views/phases.h"

#include "base/worker.h"
#include "query/views/unordered.h"

namespace cycleprof {
namespace {

/// The trace does not tell the order within one stall.
constexpr auto causes_in_order = order_causes({Cause::memory}, {Cause::branch, Cause::frontend});

class PhaseSummer {
public:
    PhaseSummer(const Index& index, Phases empty)
        : origins_(index.op_origins()),
          phases_(std::move(empty)),
          charged_(index.trace().threads.size()) {}

    void add(const Event& event) {
        const Charge& charge = event.charge;
        const i64 commit = event.record.commit - phases_.first_cycle;
        add_record(part_at(commit), event.op, event.record,
                   {.share = charge.share, .caused = charge.caused}, event.outcome);
        leaders_.add(part_, origins_[event.record.op].function, charge.ticks());
        // A mispredicted branch is also charged a wait that follows its commit. The start of a
        // block takes all to come before, so that the order of the blocks does not matter.
        Charged& last = charged_[event.record.thread];
        const u64 block = event.index.value / records_per_block;
        i64 before = charge.stall;
        if (last.block == block && event.record.is(Record::mispredicted))
            before = std::clamp<i64>(commit - 1 - last.cycle, 0, before);
        last = {block, commit + charge.stall - before};
        if (charge.stall == 0) return;
        i64 done = 0;
        for (const Cause cause : causes_in_order) {
            const i64 early = std::clamp<i64>(before - done, 0, charge.causes[cause]);
            spread(cause, commit - before + done, early);
            spread(cause, commit - before + done + early + 1, charge.causes[cause] - early);
            done += charge.causes[cause];
        }
    }

    [[nodiscard]] const std::vector<Cost>& parts() const { return phases_.parts; }
    [[nodiscard]] const Leaders& leaders() const { return leaders_; }

private:
    /// A thread's last cycle so far.
    struct Charged {
        u64 block = ~u64{0};
        i64 cycle = 0;
    };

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

    void spread(Cause cause, i64 start, i64 cycles) {
        for (const i64 end = start + cycles; start < end; start = end_) {
            Cost& part = part_at(start);
            const auto inside = static_cast<u64>(std::min(end, end_) - start);
            part.causes[cause] += inside;
            part.stall += inside;
        }
    }

    std::span<const OpOrigin> origins_;
    Phases phases_;
    std::vector<Charged> charged_;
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
