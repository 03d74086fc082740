// The questions that samples can answer.
#pragma once

#include "query/calls/routines.h"
#include "query/listing.h"
#include "query/targets.h"
#include "samples/query/run.h"

namespace cycleprof {

SampleSummary summarise_samples(SampleSelection& selection);

/// `subject` is "lines", "functions", "insns", "modules" or "vars".
SampleReport rank_samples(SampleSelection& selection, std::string_view subject,
                          const std::string& sort);

SampleReport sampled_line(SampleSelection& selection, const SourceLine& line);
SampleReport sampled_instruction(SampleSelection& selection, Location pc);
SampleReport sampled_function(SampleSelection& selection, const FunctionChoice& function);
SampleReport sampled_var(SampleSelection& selection, const Target& target, const std::string& by);

SampleReport sampled_source(SampleSelection& selection, const SourceLine& line, ListExtent extent);

/// The instructions that start in `code`: those of `known`, which GDB has decoded, or else as many
/// as can be found.
SampleReport sampled_code(SampleSelection& selection, const std::vector<CodeSpan>& code,
                          const std::vector<Location>& known, const std::vector<Location>& asked);

/// The first is the baseline. The others' event is its event.
SampleDiff compare_samples(const std::vector<const SampledRun*>& runs, SampleOptions options,
                           Progress& progress);

}  // namespace cycleprof
