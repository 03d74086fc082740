#pragma once

#include <algorithm>

#include "analysis/timing/ring.h"
#include "base/types.h"
#include <utility>

namespace cycleprof {

/// Turns the lag of one timeline behind another into cycles to hand out. A lag counts only as far
/// as it lasts: the core often wins a delay back over the next instructions.
class Lag {
public:
    /// `most_ahead` ops may be pushed and not yet taken.
    explicit Lag(size_t most_ahead) : lows_(most_ahead + 1) {}

    /// Gives the lag after one more op. Ops are numbered from 0.
    void push(u64 number, i64 lag) {
        while (lows_.size() != 0 && lows_.back().lag >= lag) lows_.pop_back();
        lows_.push_back({number, lag});
    }

    /// The cycles, up to `most`, by which the lag has lastingly grown at this op. Call it for each
    /// op in turn. With no culprit at hand any growth is the model's own error, and is dropped.
    struct Growth { u32 lost = 0; u32 repaid = 0; };
    Growth take(u64 number, u32 most, bool has_culprit, bool keeps_credit) {
        if (lows_[0].number < number) lows_.pop_front();
        const i64 lasting = lows_[0].lag;
        const i64 before = std::exchange(lasting_, lasting);
        if (!has_culprit) {
            handed_out_ = keeps_credit ? std::max(handed_out_, lasting) : lasting;
            return {};
        }
        const i64 repaid = std::max<i64>(std::min(lasting, handed_out_) - before, 0);
        const i64 lost = std::clamp<i64>(lasting - handed_out_, 0, most);
        handed_out_ += lost;
        return {static_cast<u32>(lost), static_cast<u32>(repaid)};
    }

private:
    struct Low {
        u64 number;
        i64 lag;
    };

    Ring<Low> lows_;  ///< Ascending: the first is the least lag of the ops not yet taken.
    i64 handed_out_ = 0;
 i64 lasting_ = 0;
};

}  // namespace cycleprof
