#pragma once

#include <algorithm>
#include <utility>

#include "analysis/timing/ring.h"
#include "base/types.h"

namespace cycleprof {

/// Turns the lag of one timeline behind another into cycles to hand out.
///
/// A core often wins a delay back over the next instructions, so a lag counts only as far as it
/// lasts. If a miss puts the run 20 cycles behind, and 50 instructions later it is 5 behind, the
/// miss cost 5. A lag can also shrink much later, as when a wrong path has fetched code that the
/// other timeline must now wait for. Those cycles are a credit, which the next growth uses up
/// first.
class Lag {
public:
    struct Growth {
        u32 lost = 0;
        u32 credited = 0;
    };

    /// `most_ahead` ops may be pushed and not yet taken. It `is_of_two_models` if they differ in
    /// one trouble alone, to which all of the lag is then due. Against a trace, what happens far
    /// from any culprit is the model's own error, and is dropped.
    Lag(size_t most_ahead, bool is_of_two_models)
        : lows_(most_ahead + 1), is_of_two_models_(is_of_two_models) {}

    /// Gives the lag after one more op. Ops are numbered from 0.
    void push(u64 number, i64 lag) {
        while (lows_.size() != 0 && lows_.back().lag >= lag) lows_.pop_back();
        lows_.push_back({number, lag});
    }

    /// Call it for each op in turn. It loses `most` cycles at most, and the rest waits for later
    /// ops. It uses the credit only if that has reached `credit_needed`.
    Growth take(u64 number, u32 most, bool has_culprit, i64 credit_needed = 0) {
        if (lows_[0].number < number) lows_.pop_front();
        const i64 lasting = lows_[0].lag;
        if (!has_culprit && !is_of_two_models_) {
            handed_out_ = lasting;
            credit_ = 0;
        }
        if (lasting < handed_out_) credit_ += std::exchange(handed_out_, lasting) - lasting;
        if (!has_culprit) return {};
        const i64 credited =
            credit_ >= credit_needed ? std::min(lasting - handed_out_, credit_) : 0;
        const i64 lost = std::min<i64>(lasting - handed_out_ - credited, most);
        credit_ -= credited;
        handed_out_ += credited + lost;
        return {static_cast<u32>(lost), static_cast<u32>(std::min<i64>(credited, most))};
    }

private:
    struct Low {
        u64 number;
        i64 lag;
    };

    Ring<Low> lows_;  ///< Ascending: the first is the least lag of the ops not yet taken.
    bool is_of_two_models_;
    i64 credit_ = 0;
    i64 handed_out_ = 0;
};

}  // namespace cycleprof
