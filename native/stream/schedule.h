// Which parts of a run are timed. docs/recorder.md explains the choice.
//
// After any skip and warm-up, the run is timed whole for a while. The rest is cut into stretches,
// each longer than the last, and one window in each is timed, at a place that is chosen as if by
// lot.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "base/types.h"

namespace cycleprof {

class Schedule {
public:
    enum class Phase : u8 { unseen, warming, timed };

    /// A run no longer than this is timed whole.
    static constexpr u64 short_run = 30'000'000;

    struct Plan {
        u64 skip = 0;
        u64 warm_up = 0;
        bool is_whole = false;
        bool is_known_to_be_long = false;  ///< Then sampling starts sooner.
    };

    explicit Schedule(const Plan& plan);

    /// A step is an instruction, or a further turn of one that repeats. Returns whether the phase
    /// or the sample has changed.
    [[gnu::always_inline]] bool advance(u32 instructions, u32 steps) {
        position_ += has_begun() ? steps : instructions;
        if (position_ < next_change_) [[likely]]
            return false;
        change();
        return true;
    }

    [[nodiscard]] Phase phase() const { return phase_; }
    /// Whether the skip and the warm-up are over.
    [[nodiscard]] bool has_begun() const { return stage_ > Stage::warm_up; }
    /// Counts from 0, which is the part that is timed whole.
    [[nodiscard]] u32 sample() const { return static_cast<u32>(samples_.size() - 1); }
    /// How many like it each sample stands for, now that the run is over.
    [[nodiscard]] std::vector<u32> weights() const;
    [[nodiscard]] bool has_sampled() const { return stage_ > Stage::whole; }

private:
    enum class Stage : u8 { skip, warm_up, whole, before_window, warming, window, after_window };

    struct Sample {
        u64 stretch_start;
        u64 start;
        std::optional<u64> end;
    };

    void change();
    void enter(Stage stage, Phase phase, u64 until);

    Plan plan_;
    Stage stage_ = Stage::skip;
    Phase phase_ = Phase::unseen;
    u64 position_ = 0;
    u64 next_change_;
    u64 stretch_start_ = 0;
    u64 stretch_end_ = 0;
    std::vector<Sample> samples_{Sample{}};
    std::minstd_rand lots_;
};

}  // namespace cycleprof
