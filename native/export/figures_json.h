#pragma once

#include <string>

namespace cycleprof {

/// The table of figures and causes, for Python and the web page.
std::string figures_json();

}  // namespace cycleprof
