#include "query/profile.h"

#include <algorithm>

#include "base/error.h"

namespace cycleprof {

void require(const Ability& ability, std::string_view what) {
    if (!ability) fail("The trace has no {}: {}.", what, ability.advice);
}

void require_full_trace(const Index& index, std::string_view who) {
    if (!index.records().is_sampled()) return;
    fail(
        "{} needs a full trace of a simulator's, and {} holds perf's samples. Those answer "
        "prof-summary, -top, -line, -func, -var, -list, -disas, -diff, -why and -report.",
        who, index.records().origin().trace_name);
}

Profile::Profile(const Index& index, std::span<const Program* const> given)
    : index_(index), has_program_(!given.empty()) {
    ModuleMap modules(index.modules(), index.records().origin().sysroot, given);
    if (!has_program_ && !index.records().is_sampled()) modules.do_without_file(main_module);
    modules_ = std::make_shared<ModuleMap>(std::move(modules));
}

const Program& Profile::program() const {
    const LoadedFile file = modules_->file(main_module);
    if (!file) fail("This needs the program's ELF file, and none is loaded.");
    return *file.program;
}

Profile Profile::without_ranges() const {
    Profile plain = *this;
    plain.user_ranges_.clear();
    return plain;
}

void Profile::name_range(UserRange range) {
    std::erase_if(user_ranges_, [&](const UserRange& old) { return old.name == range.name; });
    if (range.layout) range.layout = block_layout(*range.layout, range.range.size);
    user_ranges_.push_back(std::move(range));
}

void Profile::set_type(std::span<const ObjectId> objects, const Layout& element) {
    for (const ObjectId id : objects) {
        if (is_user_range(id)) fail("There is no object {}.", id);
        layouts_[id] = block_layout(element, index_.objects()[id].size);
    }
    has_users_types_ = true;
}

void Profile::forget_range(const std::string& name) {
    if (std::erase_if(user_ranges_, [&](const UserRange& old) { return old.name == name; }) == 0)
        fail("No range is named {}. prof-name alone lists the names.", name);
}

void Profile::apply_user_ranges(const Record& record, AccessOutcome& outcome) const {
    for (size_t at = user_ranges_.size(); at-- > 0;) {
        if (!user_ranges_[at].range.contains(record.address)) continue;
        outcome.object = static_cast<ObjectId>(index_.objects().size() + at);
        outcome.offset = record.address - user_ranges_[at].range.start;
        return;
    }
}

ObjectName Profile::name_of(ObjectId id) const {
    if (is_user_range(id)) return {user_range(id).name, ObjectKind::range};
    const Object& object = index_.objects()[id];
    ObjectName name{index_.text(object.name), object.kind, source_of_place(object.site)};
    if (object.file.size != 0) name.source.file = index_.text(object.file);
    if (object.function.size != 0) name.source.function = index_.text(object.function);
    return name;
}

const Layout* Profile::layout_of(ObjectId id) const {
    if (is_user_range(id)) {
        const std::optional<Layout>& layout = user_range(id).layout;
        return layout ? &*layout : nullptr;
    }
    const Object& object = index_.objects()[id];
    if (const auto known = layouts_.find(id); known != layouts_.end()) return &known->second;
    if (object.layout.size == 0) return nullptr;
    Layout layout = layout_from_text(index_.text(object.layout));
    if (object.kind == ObjectKind::heap) layout = block_layout(std::move(layout), object.size);
    return &layouts_.emplace(id, std::move(layout)).first->second;
}

std::string Profile::element_at(const AccessOutcome& outcome) const {
    auto [name, kind, source] = name_of(outcome.object);
    if (kind == ObjectKind::stack) name = index_.text(index_.objects()[outcome.object].variable);
    if (kind == ObjectKind::allocator || kind == ObjectKind::region || kind == ObjectKind::unknown)
        return name;
    const Layout* layout = layout_of(outcome.object);
    if (layout == nullptr)
        return outcome.offset == 0 ? name : fmt::format("{}+{}", name, outcome.offset);
    const std::string path = layout->path_to(outcome.offset);
    if (kind != ObjectKind::heap || layout->is_fortran) return name + path;
    if (path.empty()) return "*" + name;
    return path.starts_with('.') ? name + "->" + path.substr(1) : name + path;
}

Source Profile::source_of_place(u32 place) const {
    if (place == no_id) return {};
    const Place& found = index_.places()[place];
    Source source{index_.text(index_.files()[found.file].path), found.line};
    if (found.function.size != 0) source.function = index_.text(found.function);
    return source;
}

u32 Profile::ranked_place(OpId op) const {
    const u32 innermost = index_.op_origins()[op].place;
    for (u32 place = innermost; place != no_id; place = index_.places()[place].caller)
        if (index_.files()[index_.places()[place].file].is_system_header == 0) return place;
    return innermost;
}

Source Profile::source_of(OpId op) const {
    Source source = source_of_place(ranked_place(op));
    const u32 function = index_.op_origins()[op].function;
    if (!source.function && function != no_id)
        source.function = index_.text(index_.functions()[function].name);
    return source;
}

}  // namespace cycleprof
