#pragma once

#include "index/metadata.h"
#include "program/module_map.h"
#include "state/background.h"

namespace cycleprof {

/// Of the process that is replayed.
inline Background background_of(const TraceInfo& trace, const AnalysisInfo& info,
                                const ModuleMap& modules) {
    const ThreadAnalysis& thread = info.threads[info.replay.value().thread];
    using enum Background::Known;
    if (trace.traits.is_complete) return {modules.image(info.lifetimes), nothing};
    return {modules.image(thread.modules), thread.starts_at_entry ? all : read_only};
}

}  // namespace cycleprof
