#pragma once

#include <string_view>

namespace cycleprof {

/// What is wrong with a file that should be text and starts with `head`, and the cure, as in "is a
/// zip archive. Unpack it". Empty if it is none of the archives and encodings that we can name.
std::string_view wrong_form(std::string_view head);

}  // namespace cycleprof
