// What JSON and the other formats call the values of our enumerations.
#pragma once

#include <array>
#include <cstddef>

namespace cycleprof {

inline constexpr std::array kind_names{"global", "heap",    "stack",        "frame", "allocator",
                                       "region", "unknown", "thread_local", "range"};
inline constexpr std::array fill_names{"", "compulsory", "capacity", "conflict", "coherence"};
inline constexpr std::array access_names{"", "load", "store", "atomic"};
inline constexpr std::array group_names{"", "causes", "core_causes"};

template <typename Names, typename Enum>
const char* name_in(const Names& names, Enum value) {
    return names.at(static_cast<size_t>(value));
}

}  // namespace cycleprof
