#include "query/var.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "query/var_walk.h"

namespace cycleprof {
namespace {

class VarQuery {
public:
    VarQuery(Selection& selection, const Target& target)
        : selection_(selection),
          profile_(selection.profile()),
          index_(selection.index()),
          target_(target),
          matcher_(profile_, target) {
        if (!target.typed.empty()) {
            report_.is_of_type = true;
            report_.size = target.layout.value().element_size;
        } else if (target.objects.empty()) {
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

    [[nodiscard]] GroupedObject shape() const {
        return {report_.object.name, layout_, report_.size,
                std::max(report_.size, report_.allocated_bytes.value_or(0))};
    }

    VarReport run(const std::string& by) {
        report_.coverage = selection_.coverage();
        if (!report_.coverage.is_whole_run) report_.used_share.reset();
        report_.grouped_by = by.empty() ? default_grouping(shape(), index_.machine()) : by;
        HistoryGatherer history(selection_);
        HistoryOutline outline(index_);
        VarWalk walk(selection_, target_, shape(), by);
        const bool is_ready = target_.typed.empty() && walk.load(selection_, outline);
        selection_.scan_accesses(
            is_ready ? history.follow(outline, false) : selection_.blocks(), filter(),
            [&](const Event& event) { return matcher_.part_of(event).first.size != 0; },
            [&](const Event& event) {
                is_ready ? history.add(moment_of(event)) : walk.add(event, history);
            });
        walk.describe(selection_, report_);
        report_.history = history.finish();
        return std::move(report_);
    }

private:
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
        if (fetched != 0)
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

GroupedObject shape_of(Selection& selection, const Target& target) {
    return VarQuery(selection, target).shape();
}

VarReport report_var(Selection& selection, const Target& target, const std::string& by) {
    return VarQuery(selection, target).run(by);
}

}  // namespace cycleprof
