#pragma once

#include <array>

#include "base/types.h"

namespace cycleprof {

/// Where a variable that outlives all calls is. The address of one that each thread has a copy of
/// is its offset in its file's block of such variables.
enum class Storage : u8 { fixed, per_thread };

template <typename T>
class PerStorage {
public:
    T& operator[](Storage storage) { return both_[static_cast<size_t>(storage)]; }
    const T& operator[](Storage storage) const { return both_[static_cast<size_t>(storage)]; }

private:
    std::array<T, 2> both_{};
};

}  // namespace cycleprof
