#pragma once

#include <map>

#include "query/gatherers.h"
#include "query/sharing.h"
#include "query/why/suspects.h"

namespace cycleprof {

struct MemoryEvidence {
    AccessCost cost;
    StrideGatherer strides;
    std::map<ObjectId, u64> evicted_by;
    u64 chased_cycles = 0;  ///< Blamed on loads whose address had just been loaded.
    u64 store_misses = 0;   ///< Where the trace marks them.
    u64 fetched_bytes = 0;
    u64 used_bytes = 0;
    std::vector<Group> fields;
    ContendedLines contended;
    std::vector<SharedLine> sharing;
};

struct BranchEvidence {
    struct Way {
        u64 count = 0;
        u64 mispredicts = 0;
    };

    std::map<OpId, Way> ways;  ///< By the op that came next.
    std::vector<OpId> latest;  ///< Its last ways, in their order.
    u64 chased = 0;            ///< Executions that test a further link of a chain of pointers.

    static constexpr size_t pattern_length = 48;
};

/// From a sample of the stalls, each weighted by its cycles.
struct ChainEvidence {
    u64 stalls = 0;
    u64 weight = 0;
    u64 carried_weight = 0;   ///< Of chains that run from one iteration to the next.
    u64 weighted_period = 0;  ///< Of those.
    u64 stored_weight = 0;    ///< Of chains that pass through memory.
    std::map<OpId, u64> weighted_latencies;
    std::map<OpId, u32> latencies;
};

struct Evidence {
    Cost cost;
    u64 fetch_stalls = 0;
    std::map<OpId, u64> callers;  ///< The user's innermost calls, with the cycles beneath each.
    std::optional<Phase> phase;
    MemoryEvidence memory;
    std::map<OpId, BranchEvidence> branches;
    std::map<OpId, std::optional<u64>> divisors;  ///< Of any division; nothing if it varies.
    ChainEvidence chain;
};

/// For all suspects, in one scan.
std::vector<Evidence> gather_evidence(Selection& selection, const std::vector<Suspect>& suspects);

}  // namespace cycleprof
