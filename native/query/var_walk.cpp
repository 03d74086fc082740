#include "query/var_walk.h"

#include <fmt/format.h>

#include "query/rows.h"

namespace cycleprof {
namespace {

std::vector<Eviction> evictions(const Profile& profile, const std::map<ObjectId, u64>& counts) {
    std::map<std::string, u64> by_name;
    for (const auto& [object, lines] : counts) by_name[profile.name_of(object).name] += lines;
    std::vector<Eviction> rows;
    rows.reserve(by_name.size());
    for (const auto& [name, lines] : by_name) rows.push_back({name, lines});
    std::ranges::stable_sort(rows, std::greater{}, &Eviction::lines);
    return rows;
}

}  // namespace

VarWalk::VarWalk(const Selection& selection, const Target& target, const GroupedObject& object,
                 const std::string& by)
    : index_(selection.index()),
      target_(target),
      matcher_(selection.profile(), target),
      grouping_(make_grouping(by, object, index_.machine())),
      first_cycle_(selection.window().first),
      timeline_(static_cast<u64>(selection.window().second - first_cycle_) + 1),
      heat_(object.size,
            object.layout == nullptr ? 1 : std::min<u64>(object.layout->element_size, 8)),
      latencies_(index_) {}

void VarWalk::add(const Event& event, MomentSink& history) {
    const auto [offsets, address] = matcher_.part_of(event);
    if (offsets.size == 0) return;
    const auto& [index, op, record, charge, outcome] = event;
    grouping_->add(event, offsets, address);
    OpUse& use = uses_[record.op];
    use.cost.add(op.access, outcome, charge);
    use.strides.add(record);
    by_object_[outcome.object].add(op.access, outcome, charge);
    if (outcome.evicted_by != no_id) evicted_by_[outcome.evicted_by] += charge.weight;
    if (outcome.evicted != no_id) evicts_[outcome.evicted] += charge.weight;
    timeline_.add(static_cast<u64>(record.commit - first_cycle_), true, event, charge.caused);
    heat_.add(offsets.start.value, true, event, charge.caused);
    latencies_.add(event);
    contended_.add(index_, event);
    history.add(moment_of(event));
}

std::string VarWalk::digest_name() const {
    const AddressRange range = target_.range.value_or(AddressRange{});
    return fmt::format("object {} {} {} {} {} {} {}", fmt::join(target_.objects, ","),
                       range.start.value, range.size, target_.is_static, target_.block.has_value(),
                       heat_.strip().part_size, grouping_->signature());
}

bool VarWalk::load(const Selection& selection, HistoryOutline& outline) {
    const size_t limit = selection.options().limit;
    GroupSums groups;
    if (limit == 0 || limit > least_groups ||
        !load_digest(selection, digest_name(), *this, groups, outline))
        return false;
    grouping_->restore(groups);
    const size_t object_count = index_.objects().size();
    for (const auto& [op, use] : uses_) require_id(index_, op, index_.ops().size());
    for (const auto& [object, cost] : by_object_) require_id(index_, object, object_count);
    for (const auto* counts : {&evicted_by_, &evicts_})
        if (!counts->empty()) require_id(index_, counts->rbegin()->first, object_count);
    return true;
}

void VarWalk::save(DigestWriter& digests, HistoryOutline& outline) {
    // Who shares its lines takes a scan of its own.
    if (!contended_.is_empty()) return;
    GroupSums groups = grouping_->sums(least_groups);
    digests.add(digest_name(), *this, groups, outline);
}

void VarWalk::describe(const Selection& selection, VarReport& report) {
    const Profile& profile = selection.profile();
    const size_t limit = selection.options().limit;
    const GroupSums groups = grouping_->sums(limit == 0 ? 0 : std::max(limit, least_groups));
    grouping_->restore(groups);
    report.groups = grouping_->groups();
    report.group_count = std::max<u64>(groups.count, report.groups.size());
    ObjectRows objects;
    for (const auto& [object, cost] : by_object_) {
        objects.add(static_cast<ObjectId>(object), cost);
        report.cost += cost;
    }
    report.objects = objects.rows(profile);
    report.lines = lines(profile);
    report.evicted_by = evictions(profile, evicted_by_);
    report.evicts = evictions(profile, evicts_);
    report.sharing = contended_.examine(selection, limit);
    report.latencies = latencies_.rows();
    report.timeline = timeline_.strip();
    report.heat = heat_.strip();
}

std::vector<VarLine> VarWalk::lines(const Profile& profile) const {
    std::map<std::pair<u32, u32>, std::pair<OpId, OpUse>> by_line;
    for (const auto& [wide_op, use] : uses_) {
        const auto op = static_cast<OpId>(wide_op);
        const u32 place = profile.ranked_place(op);
        const auto key = place == no_id
                             ? std::pair(no_id, index_.op_origins()[op].function)
                             : std::pair(index_.places()[place].file, index_.places()[place].line);
        auto& [first_op, line] = by_line.try_emplace(key, op, OpUse{}).first->second;
        first_op = std::min(first_op, op);
        line.cost += use.cost;
        line.strides.merge(use.strides);
    }
    std::vector<VarLine> lines;
    lines.reserve(by_line.size());
    for (const auto& [key, line] : by_line)
        lines.push_back(
            {profile.source_of(line.first), line.second.cost, line.second.strides.strides()});
    std::ranges::stable_sort(lines, std::greater{},
                             [](const VarLine& line) { return weight_of(line.cost); });
    return lines;
}

}  // namespace cycleprof
