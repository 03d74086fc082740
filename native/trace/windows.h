#pragma once

#include <span>

#include "base/types.h"

namespace cycleprof {

/// A part of a run that was timed. What ran between two windows costs nothing.
struct Window {
    Cycle first_cycle;
    Cycle last_cycle;
    u32 weight = 1;  ///< How many parts like it the window stands for, in every total.
};

// These take windows that ascend and do not overlap.

/// The position of the one that holds `cycle`, or else of the next, or else of the last.
size_t window_at(std::span<const Window> windows, Cycle cycle);

/// Of the cycles from `first` to `last`, those in windows, each as often as its weight says.
u64 weighted_cycles(std::span<const Window> windows, Cycle first, Cycle last);

}  // namespace cycleprof
