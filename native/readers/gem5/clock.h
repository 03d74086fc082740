#pragma once

#include <span>
#include <vector>

#include "readers/gem5/lines.h"

namespace cycleprof::gem5 {

/// Infers a clock's period from the ticks of the first ops. One odd op in a thousand does not
/// mislead it.
class ClockFinder {
public:
    /// Those of one op; 0 stands for none.
    void add(std::span<const Tick> ticks);
    /// 0 if they are all one tick.
    [[nodiscard]] Tick period() const;

private:
    [[nodiscard]] size_t ops_off(Tick period) const;

    std::vector<std::vector<Tick>> ops_;
};

}  // namespace cycleprof::gem5
