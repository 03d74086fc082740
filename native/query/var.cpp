#include "query/var.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "query/gatherers.h"
#include "query/groups.h"
#include "query/rows.h"
#include "query/sharing.h"

namespace cycleprof {
namespace {

/// Groups are cut to the costliest only past this many, however low the limit.
constexpr size_t least_groups = 256;

std::vector<Eviction> evictions(const Profile& profile, const std::map<ObjectId, u64>& counts) {
    std::map<std::string, u64> by_name;
    for (const auto& [object, lines] : counts) by_name[profile.name_of(object).name] += lines;
    std::vector<Eviction> rows;
    rows.reserve(by_name.size());
    for (const auto& [name, lines] : by_name) rows.push_back({name, lines});
    std::ranges::stable_sort(rows, std::greater{}, &Eviction::lines);
    return rows;
}

auto weight_of(const AccessCost& cost) {
    return std::tuple(cost.stall_cycles, cost.load_misses, cost.accesses());
}

void keep_costliest(std::vector<Group>& groups, size_t most) {
    if (groups.size() <= most) return;
    std::vector<size_t> order(groups.size());
    for (size_t at = 0; at < order.size(); ++at) order[at] = at;
    std::ranges::stable_sort(order, std::greater{},
                             [&](size_t at) { return weight_of(groups[at].cost); });
    order.resize(most);
    std::ranges::sort(order);
    std::vector<Group> kept;
    kept.reserve(most);
    for (const size_t at : order) kept.push_back(std::move(groups[at]));
    groups = std::move(kept);
}

class VarQuery {
public:
    VarQuery(Selection& selection, const Target& target)
        : selection_(selection),
          profile_(selection.profile()),
          index_(selection.index()),
          target_(target),
          matcher_(profile_, target) {
        report_.coverage = selection.coverage();
        if (target.objects.empty()) {
            describe_addresses(*target.range);
        } else {
            describe_objects();
        }
        if (target.range) report_.size = target.range->size;
        if (target.layout)
            layout_ = &own_layout_.emplace(block_layout(*target.layout, report_.size));
        if (layout_ != nullptr) report_.type = layout_->full_type();
        if (!target.name.empty()) report_.object.name = target.name;
    }

    VarReport run(const std::string& by) {
        const GroupedObject grouped{report_.object.name, layout_, report_.size,
                                    std::max(report_.size, report_.allocated_bytes.value_or(0))};
        report_.grouped_by = by.empty() ? default_grouping(grouped, index_.machine()) : by;
        const std::unique_ptr<Grouping> grouping =
            make_grouping(report_.grouped_by, grouped, index_.machine());
        walk(*grouping);
        report_.groups = grouping->groups();
        report_.group_count = report_.groups.size();
        if (const size_t limit = selection_.options().limit;
            limit != 0 && report_.grouped_by != "field")
            keep_costliest(report_.groups, std::max(limit, least_groups));
        return std::move(report_);
    }

private:
    struct OpUse {
        AccessCost cost;
        StrideGatherer strides;
    };

    void describe_addresses(AddressRange range) {
        report_.object.kind = target_.is_static ? ObjectKind::global : ObjectKind::range;
        report_.address = range.start;
        if (const auto& block = target_.block) {
            report_.object = profile_.name_of(block->object);
            report_.blocks = 1;
        }
        std::vector<ObjectId> same;
        for (ObjectId id = 0; id < index_.objects().size(); ++id) {
            const Object& object = index_.objects()[id];
            if (object.kind == ObjectKind::global &&
                AddressRange{object.address, object.size} == range)
                same.push_back(id);
        }
        if (!same.empty() && target_.is_static) {
            layout_ = profile_.layout_of(same.front());
            report_.object = profile_.name_of(same.front());
        }
        note_line_use(same);
    }

    void describe_objects() {
        const ObjectId first = target_.objects.front();
        report_.object = profile_.name_of(first);
        if (profile_.is_user_range(first)) {
            const AddressRange range =
                profile_.user_ranges()[first - index_.objects().size()].range;
            report_.address = range.start;
            report_.size = range.size;
            layout_ = profile_.layout_of(first);
            return;
        }
        bool types_agree = true;
        for (const ObjectId id : target_.objects) {
            if (profile_.is_user_range(id))
                fail("A named range cannot be joined with other objects.");
            const Object& object = index_.objects()[id];
            const Layout* layout = profile_.layout_of(id);
            types_agree &= layout_ == nullptr || layout == nullptr || layout->type == layout_->type;
            if (layout != nullptr && (layout_ == nullptr || object.size >= report_.size))
                layout_ = layout;
            report_.size = std::max(report_.size, object.size);
            if (object.kind == ObjectKind::global) report_.address = object.address;
            if (object.kind != ObjectKind::heap) continue;
            report_.blocks = report_.blocks.value_or(0) + object.blocks;
            report_.allocated_bytes = report_.allocated_bytes.value_or(0) + object.allocated_bytes;
        }
        if (!types_agree) layout_ = nullptr;
        name_common_wrapper();
        if (report_.blocks == 1) report_.address = index_.objects()[first].last_block;
        if (report_.address && target_.range)
            report_.address = *report_.address + target_.range->start.value;
        if (!target_.range) note_line_use(target_.objects);
    }

    /// Sites of different names have only their wrapper's call in common.
    void name_common_wrapper() {
        const auto is_namesake = [&](ObjectId id) {
            return profile_.name_of(id).name == report_.object.name;
        };
        if (std::ranges::all_of(target_.objects, is_namesake)) return;
        const u32 inner_site = index_.objects()[target_.objects.front()].inner_site;
        const auto shares_it = [&](ObjectId id) {
            return index_.objects()[id].inner_site == inner_site;
        };
        if (std::ranges::all_of(target_.objects, shares_it))
            report_.object.source = profile_.source_of_place(inner_site);
        const Source& source = report_.object.source;
        report_.object.name = short_place(source.file.value_or(""), source.line.value_or(0));
    }

    /// How much of a line was used is known only when it leaves the cache, and so only in total.
    void note_line_use(const std::vector<ObjectId>& objects) {
        u64 fetched = 0;
        u64 used = 0;
        for (const ObjectId id : objects) {
            fetched += index_.objects()[id].fetched_bytes;
            used += index_.objects()[id].used_bytes;
        }
        if (fetched != 0 && report_.coverage.is_whole_run)
            report_.used_share = static_cast<double>(used) / static_cast<double>(fetched);
    }

    [[nodiscard]] BlockFilter filter() const {
        if (report_.address && (target_.objects.empty() || !report_.blocks)) {
            const u64 start = report_.address->value;
            return {BlockFilter::addresses,
                    RunSet({{start, std::max(start, start + report_.size - 1)}})};
        }
        std::vector<RunSet::Run> runs;
        runs.reserve(target_.objects.size());
        for (const ObjectId id : target_.objects) runs.push_back({id, id});
        return {BlockFilter::objects, RunSet(std::move(runs))};
    }

    void walk(Grouping& grouping) {
        const Cycle first_cycle = report_.coverage.first_cycle;
        StripGatherer timeline(static_cast<u64>(report_.coverage.last_cycle - first_cycle) + 1);
        StripGatherer heat(report_.size,
                           layout_ == nullptr ? 1 : std::min<u64>(layout_->element_size, 8));
        LatencyGatherer latencies(index_);
        HistoryGatherer history(selection_);
        IntegerMap<OpUse> uses;
        IntegerMap<AccessCost> by_object;
        std::map<ObjectId, u64> evicted_by;
        std::map<ObjectId, u64> evicts;
        ContendedLines contended;
        const BlockFilter wanted = filter();

        selection_.scan(&wanted, [&](const Event& event) {
            const auto [offsets, address] = matcher_.part_of(event);
            if (offsets.size == 0) return;
            const auto& [index, op, record, charge, touch] = event;
            grouping.add(event, offsets, address);
            OpUse& use = uses[record.op];
            use.cost.add(op.access, touch, charge.caused);
            use.strides.add(record.op, record.address);
            by_object[touch.object].add(op.access, touch, charge.caused);
            if (touch.evicted_by != no_id) ++evicted_by[touch.evicted_by];
            if (touch.evicted != no_id) ++evicts[touch.evicted];
            timeline.add(static_cast<u64>(record.commit - first_cycle), 1, touch.missed,
                         charge.caused);
            heat.add(offsets.start.value, 1, touch.missed, charge.caused);
            latencies.add(event);
            contended.add(index_, event);
            history.add({record, touch, index, charge.stall, charge.caused});
        });
        ObjectRows objects;
        for (const auto& [object, cost] : by_object) {
            objects.add(static_cast<ObjectId>(object), cost);
            report_.cost += cost;
        }
        report_.objects = objects.rows(profile_);
        report_.lines = lines_of(uses);
        report_.evicted_by = evictions(profile_, evicted_by);
        report_.evicts = evictions(profile_, evicts);
        report_.sharing = contended.examine(selection_, selection_.options().limit);
        report_.latencies = latencies.rows();
        report_.timeline = timeline.strip();
        report_.heat = heat.strip();
        report_.history = history.finish();
    }

    [[nodiscard]] std::vector<VarLine> lines_of(const IntegerMap<OpUse>& uses) const {
        std::map<std::pair<u32, u32>, std::pair<OpId, OpUse>> by_line;
        for (const auto& [wide_op, use] : uses) {
            const auto op = static_cast<OpId>(wide_op);
            const u32 place = profile_.ranked_place(op);
            const auto key = place == no_id ? std::pair(no_id, index_.op_origins()[op].function)
                                            : std::pair(index_.places()[place].file,
                                                        index_.places()[place].line);
            auto& [first_op, line] = by_line.try_emplace(key, op, OpUse{}).first->second;
            first_op = std::min(first_op, op);
            line.cost += use.cost;
            line.strides.merge(use.strides);
        }
        std::vector<VarLine> lines;
        lines.reserve(by_line.size());
        for (const auto& [key, line] : by_line)
            lines.push_back(
                {profile_.source_of(line.first), line.second.cost, line.second.strides.strides()});
        std::ranges::stable_sort(lines, std::greater{},
                                 [](const VarLine& line) { return weight_of(line.cost); });
        return lines;
    }

    Selection& selection_;
    const Profile& profile_;
    const Index& index_;
    const Target& target_;
    TargetMatcher matcher_;
    std::optional<Layout> own_layout_;
    const Layout* layout_ = nullptr;
    VarReport report_;
};

}  // namespace

VarReport report_var(Selection& selection, const Target& target, const std::string& by) {
    return VarQuery(selection, target).run(by);
}

}  // namespace cycleprof
