#pragma once

#include <string_view>

#include "base/file.h"

namespace cycleprof {

/// A file or folder that is installed with the program. Fails if it is missing.
Path installed(std::string_view name);

}  // namespace cycleprof
