#include "stream/schedule.h"

#include <algorithm>

namespace cycleprof {
namespace {

// In steps.
constexpr u64 window_length = 40'000;
/// For the predictor, the prefetchers and the pipeline. The caches are kept warm throughout.
constexpr u64 warming_length = 20'000;
/// A program's start is unlike the rest of it.
constexpr u64 start_of_a_long_run = 1'000'000;
constexpr u64 shortest_stretch = 10 * window_length;
/// A stretch is this many times shorter than all before it.
constexpr u64 stretch_ratio = 64;

}  // namespace

Schedule::Schedule(const Plan& plan) : plan_(plan), next_change_(plan.skip) {
    if (next_change_ == 0) change();
}

void Schedule::enter(Stage stage, Phase phase, u64 until) {
    stage_ = stage;
    phase_ = phase;
    next_change_ = until;
}

void Schedule::change() {
    while (position_ >= next_change_) {
        if (phase_ == Phase::timed) samples_.back().end = position_;
        switch (stage_) {
            case Stage::skip:
                enter(Stage::warm_up, Phase::warming, position_ + plan_.warm_up);
                break;
            case Stage::warm_up:
                position_ = 0;
                stretch_end_ = plan_.is_whole              ? ~u64{0}
                               : plan_.is_known_to_be_long ? start_of_a_long_run
                                                           : short_run;
                enter(Stage::whole, Phase::timed, stretch_end_);
                break;
            case Stage::whole:
            case Stage::after_window: {
                const u64 length = std::max(
                    shortest_stretch, stretch_end_ / stretch_ratio / window_length * window_length);
                stretch_start_ = std::exchange(stretch_end_, stretch_end_ + length);
                const u64 slack = length - warming_length - window_length;
                enter(Stage::before_window, Phase::unseen, stretch_start_ + lots_() % slack);
                break;
            }
            case Stage::before_window:
                enter(Stage::warming, Phase::warming, position_ + warming_length);
                break;
            case Stage::warming:
                samples_.push_back({stretch_start_, position_});
                enter(Stage::window, Phase::timed, position_ + window_length);
                break;
            case Stage::window: enter(Stage::after_window, Phase::unseen, stretch_end_); break;
        }
    }
}

std::vector<u32> Schedule::weights() const {
    std::vector<u32> weights{1};
    for (size_t at = 1; at < samples_.size(); ++at) {
        const Sample& it = samples_[at];
        const u64 end = at + 1 < samples_.size() ? samples_[at + 1].stretch_start : position_;
        const u64 timed = std::max<u64>(it.end.value_or(position_) - it.start, 1);
        weights.push_back(static_cast<u32>((end - it.stretch_start + timed / 2) / timed));
    }
    return weights;
}

}  // namespace cycleprof
