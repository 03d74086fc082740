// Figures as the events of other profilers, which count in whole numbers.
#pragma once

#include "query/figures.h"

namespace cycleprof {

/// Cycles if `key` is empty. Fails, with the choices, unless the trace can tell it.
const Figure* choose_event(const Index& index, std::string_view key);

/// Gives whole numbers for a series of a figure's values. Each is less than 1 from its value, and
/// so is the sum of any that follow each other.
class Rounder {
public:
    explicit Rounder(const Figure* figure) : figure_(figure), rest_(figure->scale() / 2) {}

    u64 take(const Cost& cost) {
        const u64 sum = rest_ + figure_->of(cost);
        rest_ = sum % figure_->scale();
        return sum / figure_->scale();
    }

private:
    const Figure* figure_;
    u64 rest_;
};

}  // namespace cycleprof
