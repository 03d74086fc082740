#include "query/accesses.h"

#include "query/history.h"

namespace cycleprof {

bool has_offsets(ObjectKind kind) {
    return kind == ObjectKind::global || kind == ObjectKind::heap || kind == ObjectKind::stack ||
           kind == ObjectKind::range;
}

void list_accesses(Selection& selection, const Target* only,
                   const std::function<void(const AccessRow&)>& take) {
    const Profile& profile = selection.profile();
    require(profile.index().analysis().tells.accesses, "loads and stores");
    std::optional<TargetMatcher> matcher;
    if (only != nullptr) matcher.emplace(profile, *only);
    std::map<ObjectId, ObjectName> names;
    selection.scan([&](const Event& event) {
        if (event.op.access == Access::none ||
            (selection.options().misses_only && !event.outcome.missed) ||
            (matcher && matcher->part_of(event).first.size == 0))
            return;
        const auto [name, added] = names.try_emplace(event.outcome.object);
        if (added) name->second = profile.name_of(event.outcome.object);
        AccessRow row{describe_moment(profile, moment_of(event)), name->second};
        if (has_offsets(row.object.kind)) row.offset = event.outcome.offset;
        take(row);
    });
}

}  // namespace cycleprof
