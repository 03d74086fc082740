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

/// It decodes the spans that come with no text, as far as it can.
SampleReport sampled_code(SampleSelection& selection, CodeToList code);

/// The first is the baseline. The others' event is its event.
SampleDiff compare_samples(const std::vector<const SampledRun*>& runs, Options options,
                           Progress& progress);

}  // namespace cycleprof
