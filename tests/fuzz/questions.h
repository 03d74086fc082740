#pragma once

#include "query/profile.h"

namespace cycleprof::fuzz {

/// The web report asks nearly all there is, and takes ten times as long as the other queries.
enum class Depth : u8 { queries, report };

/// They may be refused, but a `DamagedIndex` escapes.
void ask_questions(const Profile& profile, Depth depth);

}  // namespace cycleprof::fuzz
