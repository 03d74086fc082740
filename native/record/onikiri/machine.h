#pragma once

#include "record/onikiri/session.h"
#include "record/request.h"

namespace cycleprof::onikiri {

/// Writes `--perfect`, and the settings that every simulator has, as Onikiri's parameters.
void change_machine(Node session, const MachineChanges& changes);

}  // namespace cycleprof::onikiri
