#include "stream/schedule.h"

#include <algorithm>
#include <cmath>

namespace cycleprof {
namespace {

// In steps.
constexpr u64 window_length = 10'000;
/// For the prefetchers and the pipeline. The caches and the predictor are warmed apart from that.
constexpr u64 warming_length = 5'000;
/// A program's start is unlike the rest of it.
constexpr u64 start_of_a_long_run = 1'000'000;

/// The error of the total falls with the root of the count of windows, wherever the run ends, if
/// that count grows with the root of the run's length: about 400 for a billion. A shorter run can
/// afford more than that would give it.
u64 stretch_after(u64 position) {
    const auto by_root = static_cast<u64>(200 * std::sqrt(static_cast<double>(position)));
    const u64 length = std::max(std::min(by_root, position / 48), 10 * window_length);
    return length / window_length * window_length;
}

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
                const u64 length = stretch_after(stretch_end_);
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
