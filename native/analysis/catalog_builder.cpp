#include "analysis/catalog_builder.h"

#include <ranges>

#include "base/text.h"
#include "index/sections.h"
#include "program/dwarf_types.h"

namespace cycleprof {

CatalogBuilder::CatalogBuilder(std::span<const StaticOp> ops,
                               const std::vector<ThreadAnalysis>& threads, const Program* program)
    : program_(program) {
    for (const StaticOp& op : ops) {
        OpOrigin& origin = op_origins_.emplace_back();
        if (program == nullptr || !threads[op.thread].has_program) continue;
        origin.function = function_of(op.pc);
        origin.place = place_of(program->frames_at(op.pc), op.pc);
    }
}

Text CatalogBuilder::intern(const std::string& text) {
    const auto [entry, added] = text_ids_.try_emplace(
        text, Text{static_cast<u32>(texts_.size()), static_cast<u32>(text.size())});
    if (added) texts_ += text;
    return entry->second;
}

u32 CatalogBuilder::file_of(const SourcePath& path) {
    const auto [entry, added] = file_ids_.try_emplace(path.full_path, files_.size());
    if (added)
        files_.push_back(
            {intern(path.path), intern(path.full_path), path.is_system_header() ? 1U : 0U});
    return entry->second;
}

u32 CatalogBuilder::function_of(Address pc) {
    const NamedRange* symbol = program_->elf().function_at(pc);
    if (symbol == nullptr) return no_id;
    const Address start = symbol->range.start;
    const auto [entry, added] = function_ids_.try_emplace(start.value, functions_.size());
    if (added) {
        const Scope* scope = program_->function_scope(start);
        const std::string name = scope == nullptr ? "" : program_->qualified_name(scope->die);
        functions_.push_back(
            {start, intern(name.empty() ? demangle(symbol->name) : name), intern(symbol->name)});
    }
    return entry->second;
}

u32 CatalogBuilder::place_of(const std::vector<InlineFrame>& frames, Address pc) {
    u32 caller = no_id;
    for (const InlineFrame& frame : std::views::reverse(frames)) {
        const u32 file = file_of(frame.source.file);
        const auto [entry, added] = place_ids_.try_emplace(
            {frame.function, file, frame.source.line, caller}, places_.size());
        if (added) {
            Text name;
            if (frame.function != nullptr) {
                name = intern(program_->qualified_name(frame.function->die));
            } else if (const u32 function = function_of(pc); function != no_id) {
                name = functions_[function].name;
            }
            places_.push_back({file, frame.source.line, name, caller});
            place_scopes_.push_back(frame.function);
        }
        caller = entry->second;
    }
    return caller;
}

u32 CatalogBuilder::user_place(OpId op) const {
    u32 place = op_origins_[op].place;
    while (place != no_id && files_[places_[place].file].is_system_header != 0)
        place = places_[place].caller;
    return place;
}

std::string CatalogBuilder::label(u32 place) const {
    return short_place(text(files_[places_[place].file].path), places_[place].line);
}

ObjectId CatalogBuilder::add_object(const Object& object, std::optional<Dwarf_Die> type) {
    objects_.push_back(object);
    object_types_.push_back(type);
    return static_cast<ObjectId>(objects_.size() - 1);
}

void CatalogBuilder::write(IndexWriter& writer) {
    for (size_t id = 0; id < objects_.size(); ++id)
        if (const auto& type = object_types_[id])
            objects_[id].layout = intern(to_text(layout_of(*type)));
    writer.write(sections::texts, texts_);
    writer.write(sections::files, files_);
    writer.write(sections::places, places_);
    writer.write(sections::functions, functions_);
    writer.write(sections::op_origins, op_origins_);
    writer.write(sections::objects, objects_);
}

}  // namespace cycleprof
