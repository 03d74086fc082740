#pragma once

#include <string>

#include "query/why/why.h"

namespace cycleprof {

/// The answers that the web report shows, as one JSON object. Each list has a limit, so that its
/// size does not depend on the trace's length.
std::string report_json(const Selection& selection, const Thresholds& thresholds);

}  // namespace cycleprof
