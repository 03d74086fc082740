#include "query/types.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "query/names.h"

namespace cycleprof {

AccessTypes::AccessTypes(const Index& index) : index_(index) {
    const IndexFile& file = index.records().file();
    if (file.has(sections::access_types)) all_ = file.read(sections::access_types);
    if (std::ranges::any_of(all_, [&](const AccessType& it) {
            return it.op >= index.ops().size() ||
                   (it.object >= index.objects().size() && it.object != no_id) || it.type_size == 0;
        }))
        file.fail_as_damaged("its types belong to no access");
}

void AccessTypes::require() const {
    const AnalysisInfo& analysis = index_.analysis();
    if (analysis.elf_identity == 0 || (!analysis.has_debug_info && all_.empty()))
        fail("Types need the program's ELF, built with -g.");
    if (!index_.records().file().has(sections::access_types))
        fail("This index is of an earlier release, which kept no types. Index the trace again.");
}

const AccessType* AccessTypes::find(OpId op, ObjectId object) const {
    const auto key_of = [](const AccessType& it) { return std::pair(it.op, it.object); };
    const auto found = std::ranges::lower_bound(all_, std::pair(op, object), {}, key_of);
    return found != all_.end() && key_of(*found) == std::pair(op, object) ? &*found : nullptr;
}

std::string AccessTypes::full_name(const AccessType& it) const {
    return index_.text(it.type) + (it.field.size == 0 ? "" : "." + index_.text(it.field));
}

std::vector<ObjectRow> type_rows(Selection& selection, bool by_field) {
    const Index& index = selection.index();
    const AccessTypes types(index);
    types.require();
    // The user's ranges would hide the objects that the types go by.
    const Profile plain = selection.profile().without_ranges();
    Selection whole(plain, selection.options(), selection.progress());
    std::map<std::tuple<u32, u32, u64>, ObjectRow> sums;
    for (const auto& [op, object, cost] : whole.totals().accesses) {
        const AccessType* it = types.find(op, object);
        const ObjectKind kind = index.objects()[object].kind;
        const bool is_stack = kind == ObjectKind::stack || kind == ObjectKind::frame;
        const auto [entry, added] = sums.try_emplace(
            it == nullptr
                ? std::tuple(no_id, u32{is_stack}, u64{0})
                : std::tuple(it->type.offset, by_field ? it->field.offset : 0, it->type_size));
        ObjectRow& row = entry->second;
        row.cost += cost;
        if (!added) continue;
        if (it == nullptr) {
            row.object.name = is_stack ? "(stack)" : "(unknown)";
            row.part.emplace();
            continue;
        }
        const bool is_field = by_field && it->field.size != 0;
        row.object.name = is_field ? types.full_name(*it) : index.text(it->type);
        row.size = is_field ? it->size : it->type_size;
        row.part = {index.text(it->type)};
        if (is_field) row.part = {index.text(it->type), index.text(it->field), it->offset};
    }
    std::vector<ObjectRow> rows;
    rows.reserve(sums.size());
    for (auto& [key, row] : sums) rows.push_back(std::move(row));
    std::ranges::stable_sort(rows, std::greater{}, [](const ObjectRow& it) {
        return std::tuple(it.cost.stall_cycles, it.cost.load_misses, it.cost.accesses());
    });
    return rows;
}

std::optional<Target> find_type(const Profile& profile, std::string_view name) {
    const Index& index = profile.index();
    const AccessTypes types(index);
    for (const std::string_view word : {"struct ", "class ", "union "})
        if (name.starts_with(word)) name = trim(name.substr(word.size()));
    std::set<std::string> fitting;
    for (const std::string& it : type_names(profile))
        if (answers_to(it, name)) fitting.insert(it);
    if (fitting.contains(std::string(name))) fitting = {std::string(name)};
    if (fitting.empty()) return std::nullopt;
    if (fitting.size() > 1)
        fail("{} may be {}. Name one of them.", excerpt(name),
             some_of({fitting.begin(), fitting.end()}));
    Target target{.name = *fitting.begin()};
    std::set<ObjectId> objects;
    for (const AccessType& it : types.all()) {
        if (it.type.size != target.name.size() || index.text(it.type) != target.name ||
            it.object == no_id)
            continue;
        if (!target.layout) target.layout = layout_from_text(index.text(it.layout));
        target.typed.push_back({it.op, it.object, it.offset});
        objects.insert(it.object);
    }
    target.objects.assign(objects.begin(), objects.end());
    return target.typed.empty() ? std::nullopt : std::optional(std::move(target));
}

std::vector<std::string> type_names(const Profile& profile) {
    std::map<u32, Text> texts;
    for (const AccessType& it : AccessTypes(profile.index()).all()) texts[it.type.offset] = it.type;
    std::vector<std::string> names;
    names.reserve(texts.size());
    for (const auto& [offset, text] : texts) names.push_back(profile.index().text(text));
    return names;
}

}  // namespace cycleprof
