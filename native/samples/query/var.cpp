#include <algorithm>

#include "base/error.h"
#include "query/groups.h"
#include "samples/query/breakdown.h"
#include "samples/query/queries.h"

namespace cycleprof {
namespace {

/// A recording does not describe the caches. x86 and most Arm cores have lines of this size.
constexpr u32 usual_line_size = 64;
constexpr size_t least_groups = 256;

class VarQuery {
public:
    VarQuery(SampleSelection& selection, const Target& target)
        : selection_(selection), run_(selection.run()), index_(run_.index()), target_(target) {
        const Profile& profile = run_.profile();
        if (target.objects.empty() && !target.range) fail("There is nothing to report on.");
        for (const ObjectId id : target.objects)
            if (id >= index_.objects().size() + profile.user_ranges().size())
                fail("There is no object {}.", id);
        const bool is_placed = std::ranges::any_of(
            run_.tables().areas, [](const Area& area) { return area.code_module != no_id; });
        if (target.is_static && !is_placed)
            fail("The recording does not say where {} was in memory: see prof-summary.",
                 target.name);
        const ObjectId whole =
            target.objects.empty() ? object_at(*target.range) : target.objects[0];
        if (whole != no_id) {
            subject_ = run_.object_row(whole);
            if (const Layout* layout = profile.layout_of(whole)) layout_ = *layout;
        } else {
            subject_ = {.kind = target.is_static ? ObjectKind::global : ObjectKind::range,
                        .address = Address{}};
        }
        if (target.range) subject_.size = target.range->size;
        if (target.range && subject_.address && (whole == no_id || !target.objects.empty()))
            subject_.address = *subject_.address + target.range->start.value;
        if (target.layout) layout_ = block_layout(*target.layout, subject_.size.value_or(0));
        if (layout_) subject_.type = layout_->full_type();
        if (!target.name.empty()) subject_.name = target.name;
    }

    SampleReport run(std::string by) {
        if (by == "set")
            fail("-by set needs the cache's geometry, which a recording does not have.");
        const u64 size = subject_.size.value_or(0);
        const GroupedObject shape{subject_.name.value_or(""), layout_ ? &*layout_ : nullptr, size,
                                  0};
        const Machine machine{.l1d = Cache{usual_line_size, 1, 1}};
        // A page faults at whichever of its elements is touched first.
        if (by.empty())
            by = selection_.coverage().event.unit == "faults" ? "page"
                                                              : default_grouping(shape, machine);
        const std::unique_ptr<Grouping> grouping = make_grouping(by, shape, machine);
        Breakdown own(selection_);
        std::map<u64, Tally> sums;
        selection_.scan([&](const Sample& sample, const Tally& tally) {
            const std::optional<u64> offset = offset_of(sample);
            if (!offset) return;
            own.add(sample, tally);
            // Each process has the program at another address, but at the same one in its page.
            const Address address =
                subject_.address ? *subject_.address + *offset : Address{*offset};
            sums[grouping->number_at(*offset, address)] += tally;
        });
        SampleReport report = own.report(subject_);
        report.tables["lines"] = own.code(CodeUnit::line);
        report.tables["groups"] = groups(*grouping, sums);
        report.words["grouped_by"] = by;
        return report;
    }

private:
    [[nodiscard]] ObjectId object_at(AddressRange range) const {
        for (ObjectId id = 0; id < index_.objects().size() && target_.is_static; ++id) {
            const Object& object = index_.objects()[id];
            if (object.kind == ObjectKind::global && object.module == main_module &&
                AddressRange{object.address, object.size} == range)
                return id;
        }
        return no_id;
    }

    /// Where a sample is in the target, if it is.
    [[nodiscard]] std::optional<u64> offset_of(const Sample& sample) const {
        if (sample.area == no_id) return std::nullopt;
        const auto within = [&](Address at) {
            return target_.range->contains(at) ? std::optional(at - target_.range->start)
                                               : std::nullopt;
        };
        if (!target_.objects.empty()) {
            if (std::ranges::count(target_.objects, sample.object) == 0) return std::nullopt;
            return target_.range ? within({sample.offset}) : sample.offset;
        }
        const std::optional<u64> in_program =
            sample.in_file && sample.in_file->module == main_module
                ? within(sample.in_file->address)
                : std::nullopt;
        const std::optional<u64> in_process =
            target_.is_static ? std::nullopt : within({sample.address});
        return in_process ? in_process : in_program;
    }

    [[nodiscard]] SampleTable groups(const Grouping& grouping,
                                     const std::map<u64, Tally>& sums) const {
        std::vector<SampleRow> rows;
        rows.reserve(sums.size());
        for (const auto& [number, tally] : sums) {
            const Group group = grouping.group(number);
            rows.push_back({.tally = tally,
                            .name = group.label,
                            .type = group.type,
                            .size = group.size,
                            .offset = group.offset});
        }
        const size_t limit = selection_.options().limit;
        return ranked(std::move(rows), limit == 0 ? 0 : std::max(limit, least_groups));
    }

    SampleSelection& selection_;
    const SampledRun& run_;
    const Index& index_;
    const Target& target_;
    SampleRow subject_;
    std::optional<Layout> layout_;
};

}  // namespace

SampleReport sampled_var(SampleSelection& selection, const Target& target, const std::string& by) {
    return VarQuery(selection, target).run(by);
}

}  // namespace cycleprof
