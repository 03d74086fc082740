#pragma once

#include <string>
#include <string_view>

namespace cycleprof {

/// Nested templates make names of megabytes. One of more than 1,000 bytes loses its inner template
/// arguments, or else its middle, and gets a mark that tells it from others that differ only there.
std::string bounded_name(std::string_view name);

}  // namespace cycleprof
