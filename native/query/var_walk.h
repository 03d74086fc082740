#pragma once

#include "query/digests/store.h"
#include "query/gatherers.h"
#include "query/groups.h"
#include "query/history.h"
#include "query/sharing.h"
#include "query/targets.h"

namespace cycleprof {

/// Groups are cut to the costliest only past this many, however low the limit.
inline constexpr size_t least_groups = 256;

/// What an object's report needs, from its accesses in order.
class VarWalk {
public:
    /// `by` is as for `make_grouping`.
    VarWalk(const Selection& selection, const Target& target, const GroupedObject& object,
            const std::string& by);

    /// Passes over an event that is no access of the target's.
    void add(const Event& event, MomentSink& history);

    /// Takes all that the scan would gather from a digest, if there is one for the same bytes, cut
    /// into the same groups.
    bool load(const Selection& selection, HistoryOutline& outline);
    void save(DigestWriter& digests, HistoryOutline& outline);

    void describe(const Selection& selection, VarReport& report);

    template <typename Archive>
    void archive(Archive& members) {
        members(uses_, by_object_, evicted_by_, evicts_, timeline_, heat_, latencies_);
    }

private:
    struct OpUse {
        AccessCost cost;
        StrideGatherer strides;

        template <typename Archive>
        void archive(Archive& members) {
            members(cost, strides);
        }
    };

    [[nodiscard]] std::string digest_name() const;
    [[nodiscard]] std::vector<VarLine> lines(const Profile& profile) const;

    const Index& index_;
    const Target& target_;
    TargetMatcher matcher_;
    std::unique_ptr<Grouping> grouping_;
    Cycle first_cycle_;
    IntegerMap<OpUse> uses_;
    IntegerMap<AccessCost> by_object_;
    std::map<ObjectId, u64> evicted_by_;
    std::map<ObjectId, u64> evicts_;
    StripGatherer timeline_;
    StripGatherer heat_;
    LatencyGatherer latencies_;
    ContendedLines contended_;
};

/// For each global, and each set of objects that one name means, in its default groups.
void digest_objects(Selection& selection, DigestWriter& digests);

}  // namespace cycleprof
