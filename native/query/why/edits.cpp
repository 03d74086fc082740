#include "query/why/edits.h"

#include <fmt/format.h>

#include "base/text.h"
#include "query/names.h"
#include "query/var.h"
#include "query/whatif/edited_objects.h"

namespace cycleprof {
namespace {

/// A name by which prof-whatif finds the object again, with all that it then stands for.
LayoutChange subject_for(const Profile& profile, ObjectId id) {
    const auto [name, kind, source] = profile.name_of(id);
    std::string subject = name;
    if (kind == ObjectKind::heap && source.function &&
        profile.index().objects()[id].address.value != 0 && name.find(':') == std::string::npos)
        subject = fmt::format("{}::{}", plain_function_name(*source.function), name);
    LayoutChange change{.subject = subject};
    for (const Candidate& it : find_objects(profile, subject))
        if (it.object.kind == kind && !it.is_foreign) change.objects.push_back(it.id);
    if (kind == ObjectKind::global && change.objects.size() > 1 && source.file)
        return {.subject = fmt::format("'{}'::{}", *source.file, name), .objects = {id}};
    if (change.objects.empty()) change.objects = {id};
    return change;
}

class EditFinder {
public:
    EditFinder(const Selection& selection, const Finding& finding, const Layout& layout)
        : selection_(selection),
          finding_(finding),
          layout_(layout),
          name_(finding.object.value()),
          line_(selection.index().machine().l1d.value().line_size),
          step_(static_cast<u64>(std::abs(finding.stride.value_or(0)))),
          object_(subject_for(selection.profile(), finding.object_id)),
          element_(object_),
          element_name_(name_) {
        // Whoever edits a struct edits all that have its type.
        if (layout.fields.empty() ||
            objects_with_type(selection.profile(), layout.type).size() <= object_.objects.size())
            return;
        element_ = {.subject = std::string(bare_type(layout.type))};
        if (!find_objects(selection.profile(), element_.subject).empty())
            element_.subject = "struct " + element_.subject;
        element_name_ = "the type " + std::string(bare_type(layout.type));
    }

    std::vector<SuggestedEdit> find() {
        if (finding_.kind == "false_sharing") {
            part_threads();
        } else if (finding_.kind != "sharing") {
            break_stride();
            gather_hot_fields();
        }
        return edits_;
    }

private:
    using enum LayoutChange::Kind;

    void add(LayoutChange change, LayoutChange::Kind kind, u64 bytes,
             std::vector<std::string> fields, std::string advice) {
        constexpr std::array options{"pad", "transpose", "align", "reorder", "split"};
        std::string operand = change.subject;
        if (kind != transpose)
            operand +=
                ":" + (bytes == 0 ? fmt::to_string(fmt::join(fields, ",")) : std::to_string(bytes));
        if (std::ranges::any_of(operand, [](u8 letter) { return letter < ' ' || letter == '"'; }))
            return;
        if (operand.find(' ') != std::string::npos) operand = '"' + operand + '"';
        change.kind = kind;
        change.bytes = bytes;
        change.fields = std::move(fields);
        edits_.push_back({std::move(change),
                          fmt::format("-{} {}", options.at(static_cast<size_t>(kind)), operand),
                          std::move(advice)});
    }

    void part_threads() {
        const char* part = layout_.dimensions.size() > 1 ? "each row of "
                           : layout_.dimensions.empty()  ? ""
                                                         : "each element of ";
        add(object_, align, line_, {}, fmt::format("Align {}{} to {} bytes.", part, name_, line_));
        const std::string& element = finding_.busiest_element;
        const size_t start = element.find_first_of(".>%", std::min(name_.size(), element.size()));
        if (!layout_.dimensions.empty() || start == std::string::npos) return;
        const std::string field =
            element.substr(start + 1, element.find_first_of(".[(%+", start + 1) - start - 1);
        add(element_, split, 0, {field},
            fmt::format("Give the field {} of {} a line of its own.", field, element_name_));
    }

    void break_stride() {
        const bool conflicts = finding_.kind == "conflict";
        const std::string reason =
            conflicts && step_ >= line_
                ? fmt::format(", to break the {}-byte stride", with_commas(step_))
                : "";
        if (layout_.dimensions.size() < 2) {
            if (conflicts && layout_.element_size >= line_)
                add(element_, pad, line_, {},
                    fmt::format("Pad each element of {} by {} bytes{}.", element_name_, line_,
                                reason));
            return;
        }
        if (conflicts)
            add(object_, pad, line_, {},
                fmt::format("Pad each row of {} by {} bytes{}.", name_, line_, reason));
        if (step_ >= layout_.row_size())
            add(object_, transpose, 0, {}, fmt::format("Swap the two indexes of {}.", name_));
    }

    /// By field. An edit holds for all code, so these are all of the object's accesses.
    [[nodiscard]] std::vector<u64> accesses_of_fields() const {
        Options options = selection_.options();
        options.limit = 256;
        Selection wide(selection_.profile(), options, selection_.progress());
        std::vector<u64> counts(layout_.fields.size());
        // A container's namesakes may be of other types, as its nodes and its buckets are.
        Target same;
        std::ranges::copy_if(object_.objects, std::back_inserter(same.objects), [&](ObjectId id) {
            const Layout* own = selection_.profile().layout_of(id);
            return own != nullptr && own->type == layout_.type;
        });
        if (same.objects.empty()) return counts;
        for (const Group& group : report_var(wide, same, "field").groups)
            for (size_t at = 0; at < counts.size() && group.offset; ++at)
                if (*group.offset - layout_.fields[at].offset < layout_.fields[at].size())
                    counts[at] += group.cost.accesses();
        return counts;
    }

    void gather_hot_fields() {
        if (layout_.fields.size() < 2 || layout_.element_size == 0) return;
        const std::vector<u64> counts = accesses_of_fields();
        const u64 most = std::ranges::max(counts);
        constexpr u64 colder_by = 8;
        std::vector<std::string> hot;
        bool is_scattered = false;
        bool has_cold = false;
        for (size_t at = 0; at < counts.size(); ++at) {
            const Layout& field = layout_.fields[at];
            if (field.name.empty() || field.is_base_class || field.name.starts_with("_vptr"))
                continue;
            const bool is_hot = counts[at] != 0 && counts[at] * colder_by >= most;
            if (is_hot) hot.push_back(field.name);
            is_scattered |= is_hot && has_cold;
            has_cold |= !is_hot;
        }
        if (hot.empty() || !has_cold) return;
        const std::string named = fmt::to_string(fmt::join(hot, ", "));
        add(element_, split, 0, hot,
            fmt::format("Split the hot fields of {} ({}) from the rest.", element_name_, named));
        if (is_scattered)
            add(element_, reorder, 0, hot,
                fmt::format("Put the hot fields of {} ({}) first.", element_name_, named));
    }

    const Selection& selection_;
    const Finding& finding_;
    const Layout& layout_;
    std::string name_;
    u64 line_;
    u64 step_;
    LayoutChange object_;
    LayoutChange element_;  ///< The subject of an edit to its struct.
    std::string element_name_;
    std::vector<SuggestedEdit> edits_;
};

}  // namespace

std::vector<SuggestedEdit> suggest_edits(const Selection& selection, const Finding& finding) {
    const Layout* layout = selection.profile().layout_of(finding.object_id);
    if (layout == nullptr) return {};
    return EditFinder(selection, finding, *layout).find();
}

}  // namespace cycleprof
