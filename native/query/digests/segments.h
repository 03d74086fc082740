// The totals of each segment of the run, so that those of a window need a scan of its ends alone.
#pragma once

#include "query/digests/store.h"

namespace cycleprof {

void digest_segments(Selection& selection, DigestWriter& digests);

/// Adds to `sum` the segments that lie wholly in the selection's cycles, for all threads, and
/// takes their blocks out of `blocks`.
void add_whole_segments(const Selection& selection, std::vector<size_t>& blocks,
                        TotalsBuilder& sum);

}  // namespace cycleprof
