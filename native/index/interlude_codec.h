#pragma once

#include <span>
#include <string>
#include <vector>

#include "trace/interlude.h"

namespace cycleprof {

/// Encodes the first of `interludes`, as many as make a few megabytes, and takes them off.
std::string encode_interludes(std::span<const Interlude>& interludes);

/// What an interlude may refer to.
struct InterludeLimits {
    size_t records;
    size_t threads;
    size_t ops;
};
/// Adds to `interludes`.
void decode_interludes(std::string_view bytes, InterludeLimits limits,
                       std::vector<Interlude>& interludes);

}  // namespace cycleprof
