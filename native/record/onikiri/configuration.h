#pragma once

#include "record/producer.h"

namespace cycleprof::onikiri {

/// Writes `param.xml` into the scratch folder: the user's configuration, if any, with the
/// request's program, limits and changes.
Launch configure(const Job& job);

/// Makes that `param.xml` simulate one cycle of no trace and no output, for the sake of the
/// description of the machine that then comes as `result.xml`. Returns the command.
Words configure_description(const Job& job);

}  // namespace cycleprof::onikiri
