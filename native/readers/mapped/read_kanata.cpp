#include "readers/kanata/read_log.h"
#include "readers/mapped/follower.h"
#include "readers/mapped/mapped.h"

namespace cycleprof::mapped {

TraceInfo read_kanata(TextInput& input, const ReadingHints& hints, RecordSink& sink,
                      Progress& progress) {
    const Mapping mapping =
        hints.mapping ? read_mapping(*hints.mapping) : guess_mapping(input.head());
    std::vector<kanata::StageName> names;
    names.reserve(mapping.stages.size());
    for (const auto& [name, stage] : mapping.stages) names.push_back({name, stage});
    Follower follower(mapping, sink);
    return kanata::read_log(input, kanata::Scanner(names), follower, sink,
                            "Did the simulation run?", progress);
}

}  // namespace cycleprof::mapped
