#pragma once

#include <memory>

#include "trace/machine.h"

namespace cycleprof {

/// Guesses whether conditional branches are taken.
class DirectionPredictor {
public:
    virtual ~DirectionPredictor() = default;

    /// `pc` is in units of an instruction.
    [[nodiscard]] virtual bool predict(u64 pc) const = 0;
    /// The outcome goes into the history too.
    virtual void learn(u64 pc, bool taken) = 0;
};

/// Of any kind but `perfect`.
std::unique_ptr<DirectionPredictor> make_direction_predictor(const Predictor& size);

}  // namespace cycleprof
