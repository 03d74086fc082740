#pragma once

#include "query/profile.h"

namespace cycleprof::fuzz {

/// Puts every kind of query. They may be refused, but a `DamagedIndex` escapes.
void ask_everything(const Profile& profile);

}  // namespace cycleprof::fuzz
