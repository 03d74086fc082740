// From what the user names to the code of a recording, which may be in any of its modules.
#pragma once

#include "query/calls/routines.h"
#include "samples/query/run.h"

namespace cycleprof {

/// As `find_function`, but the user's program hides a library's namesakes, and those the kernel's.
/// That holds of a function with no samples too. "MODULE:NAME" chooses.
std::optional<FunctionChoice> find_sampled_function(const SampledRun& run, std::string_view name);

/// The catalog's address for one that a report shows. `module` may be empty.
Address find_sampled_pc(const SampledRun& run, std::string_view module, Address shown);

/// With the program or library that has a source file of this name.
Profile profile_with_file(const SampledRun& run, std::string_view file);

/// These take the catalog's addresses.
SourceLine sampled_line_at(const SampledRun& run, Address pc);
FunctionChoice sampled_function_at(const SampledRun& run, Address pc);

}  // namespace cycleprof
