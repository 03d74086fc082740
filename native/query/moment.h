// Questions about one instant of the run. A position is a record's index, as in a history.
#pragma once

#include "query/profile.h"

namespace cycleprof {

/// The execution of a line that starts at `position`, and the record `subject` that a stop is
/// about.
StopReport report_stop(const Profile& profile, RecordIndex position, RecordIndex subject);

/// The thread's `count` ops around `position`, with the cycles of their stages.
Pipeline report_pipeline(const Profile& profile, RecordIndex position, size_t count);

struct LiveBlock {
    ObjectId object;
    AddressRange range;
    RecordIndex born;
    RecordIndex released;
};

/// The replayed thread's heap block that holds `address` at `position`.
std::optional<LiveBlock> block_at(const Profile& profile, Address address, RecordIndex position);

}  // namespace cycleprof
