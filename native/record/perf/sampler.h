#pragma once

#include "record/recorder.h"

namespace cycleprof {

inline constexpr std::string_view sampler_name = "perf";
/// Fails with how to get it.
Path find_sampler();

/// Runs the program under perf and indexes its samples, or throws. It tells `say` what it samples,
/// and why. A signal stops the program, and is left in `DeferredSignals`.
Recording record_samples(const RecordRequest& request,
                         const std::function<void(const std::string&)>& say, Progress& progress);

}  // namespace cycleprof
