#pragma once

#include "record/recorder.h"

namespace cycleprof {

inline constexpr std::string_view model_name = "model";

/// Runs the program under our Valgrind tool, and times it on a model. Throws if there is nothing
/// to keep. A signal goes on to the program, and stays in `DeferredSignals` only if that died of
/// it.
Recording record_on_model(const RecordRequest& request, const RecordListeners& listeners);

}  // namespace cycleprof
