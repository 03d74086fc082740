#pragma once

#include "query/profile.h"

namespace cycleprof {

/// Consecutive parts of some time, in which one function leads.
struct Stretch {
    size_t first = 0;
    size_t count = 0;
    std::string function;
};

/// Finds the compiled function that weighs most in each part of some time.
class Leaders {
public:
    void add(size_t part, u32 function, u64 weight) {
        if (const u64 key = pair_key(static_cast<u32>(part), function); key != latest_key_) {
            weights_[latest_key_] += std::exchange(latest_weight_, 0);
            latest_key_ = key;
        }
        latest_weight_ += weight;
    }

    void add(const Leaders& more) {
        for (const auto& [key, weight] : more.weights_) weights_[key] += weight;
        weights_[more.latest_key_] += more.latest_weight_;
    }

    /// A stretch goes on through parts with no weight. Code with no symbol has none.
    [[nodiscard]] std::vector<Stretch> stretches(const Index& index) const {
        Leaders all;
        all.add(*this);
        std::map<size_t, std::pair<u64, u32>> heaviest;
        for (const auto& [key, weight] : all.weights_)
            if (weight != 0)
                heaviest[key >> 32] =
                    std::max(heaviest[key >> 32], {weight, static_cast<u32>(key)});
        std::vector<Stretch> found;
        u32 previous = no_id;
        for (const auto& [part, leader] : heaviest) {
            const bool is_new = std::exchange(previous, leader.second) != leader.second;
            if (previous == no_id) continue;
            if (is_new) found.push_back({part, 0, index.text(index.functions()[previous].name)});
            found.back().count = part + 1 - found.back().first;
        }
        return found;
    }

private:
    IntegerMap<u64> weights_;
    u64 latest_key_ = 0;
    u64 latest_weight_ = 0;
};

}  // namespace cycleprof
