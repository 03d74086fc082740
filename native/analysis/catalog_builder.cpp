#include "analysis/catalog_builder.h"

#include <ranges>

#include "base/text.h"
#include "index/sections.h"
#include "program/dwarf_types.h"

namespace cycleprof {

namespace {

Function::Kind kind_of(std::string_view symbol) {
    if (is_parallel_body(symbol)) return Function::Kind::body;
    if (symbol.find(".cold") != std::string_view::npos) return Function::Kind::cold;
    return symbol.find(".part.") != std::string_view::npos ? Function::Kind::part
                                                           : Function::Kind::whole;
}

}  // namespace

void CatalogBuilder::add_op(Location location, bool is_in_file) {
    OpOrigin& origin = op_origins_.emplace_back();
    is_system_op_.push_back(modules_[location.module].is_system);
    const LoadedFile file = modules_.file(location.module);
    if (!file || !is_in_file) return;
    module_ = static_cast<u16>(location.module);
    program_ = file.program;
    const Address pc = file.in_file(location.address);
    origin.function = function_of(pc);
    origin.place = place_of(program_->frames_at(pc), pc);
}

void CatalogBuilder::rename_function(u32 id, const std::string& name, Function::Kind kind) {
    Function& function = functions_[id];
    Routine& routine = routines_[function.routine];
    function.name = function.symbol = routine.name = routine.linkage_name = intern(name);
    function.kind = kind;
}

void CatalogBuilder::name_function(OpId op, u32 module, const std::string& name, AddressRange code,
                                   Function::Kind kind) {
    const auto [entry, added] = named_function_ids_.try_emplace({name, module}, functions_.size());
    if (added) {
        const Text text = intern(name);
        functions_.push_back({code.start, 0, text, text, static_cast<u32>(routines_.size()), kind,
                              static_cast<u16>(module)});
        routines_.push_back({text, text});
    }
    Function& function = functions_[entry->second];
    const Address end = std::max(function.start + function.size, code.end());
    function.start = std::min(function.start, code.start);
    function.size = end - function.start;
    op_origins_[op].function = entry->second;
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
    const auto [entry, added] = function_ids_.try_emplace({symbol, module_}, functions_.size());
    if (added) {
        const Scope* scope = program_->function_scope(start);
        const std::string name = scope == nullptr ? "" : program_->qualified_name(scope->die);
        const Function::Kind kind = kind_of(symbol->name);
        functions_.push_back(
            {start + modules_[module_].bias, symbol->range.size,
             intern(name.empty() ? demangle(symbol->name) : name), intern(symbol->name),
             name.empty() ? routine_of(*symbol, kind) : routine_of(*scope), kind, module_});
    }
    return entry->second;
}

u32 CatalogBuilder::routine_of(const Scope& function) {
    const Dwarf_Die written = program_->as_written(function.die);
    const std::string name = program_->qualified_name(written);
    const std::optional<SourceLine> defined = definition_of(written);
    const u32 file = defined ? file_of(program_->distinct(defined->file)) : no_id;
    const u32 line = defined ? defined->line : 0;
    const auto [entry, added] = routine_ids_.try_emplace({name, file, line}, routines_.size());
    if (added) routines_.push_back({intern(name), intern(linkage_name_of(written)), file, line});
    return entry->second;
}

u32 CatalogBuilder::routine_of(const NamedRange& symbol, Function::Kind kind) {
    const NamedRange* whole = &symbol;
    if (kind != Function::Kind::whole) {
        const std::vector<NamedRange>& all = program_->elf().function_symbols();
        const auto found =
            std::ranges::find(all, symbol.name.substr(0, symbol.name.find('.')), &NamedRange::name);
        if (found != all.end()) whole = program_->elf().function_at(found->range.start);
        if (whole == nullptr) whole = &symbol;
    }
    const auto [entry, added] = symbol_routine_ids_.try_emplace({whole, module_}, routines_.size());
    if (added) routines_.push_back({intern(demangle(whole->name)), intern(whole->name)});
    return entry->second;
}

u32 CatalogBuilder::place_of(const std::vector<InlineFrame>& frames, Address pc) {
    u32 caller = no_id;
    for (const InlineFrame& frame : std::views::reverse(frames)) {
        const u32 file = file_of(frame.source.file);
        const auto [entry, added] = place_ids_.try_emplace(
            {frame.function, file, frame.source.line, caller}, places_.size());
        if (added) {
            Place place{file, frame.source.line, {}, caller};
            place.copy = copies_.try_emplace(frame.function, entry->second).first->second;
            if (frame.function != nullptr) {
                place.routine = routine_of(*frame.function);
            } else if (const u32 function = function_of(pc); function != no_id) {
                place.routine = functions_[function].routine;
            }
            if (place.routine != no_id) place.function = routines_[place.routine].name;
            places_.push_back(place);
            place_scopes_.push_back(frame.function);
        }
        caller = entry->second;
        places_[caller].columns |= 1U << frame.source.column % 32;
    }
    return caller;
}

const FunctionLocals& CatalogBuilder::locals_of(const Scope& scope) {
    const Scope* function = &scope;
    while (function->parent != nullptr) function = function->parent;
    return locals_.try_emplace(function, *function).first->second;
}

u32 CatalogBuilder::user_place(OpId op) const {
    u32 place = is_system_op_[op] ? no_id : op_origins_[op].place;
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

void CatalogBuilder::add_access_type(OpId op, ObjectId object, const TypeShape& shape,
                                     const TypeShape::Slot* slot) {
    const auto [layout, added] = layouts_.try_emplace(&shape);
    if (added) layout->second = intern(to_text(layout_of(shape.die)));
    const TypeShape::Slot part = slot == nullptr ? TypeShape::Slot{0, shape.size} : *slot;
    access_types_.push_back(
        {op, object, intern(shape.name), layout->second, intern(part.path), part.offset,
         std::min(part.size, shape.size - std::min(part.offset, shape.size)), shape.size});
}

/// GCC may give a function of the C library the position of its declaration in a header.
void CatalogBuilder::move_routines_to_their_code() {
    std::map<u32, std::pair<u32, u32>> first_lines;
    std::vector<bool> is_in_place(routines_.size());
    for (const Place& place : places_) {
        if (place.routine == no_id) continue;
        if (place.file == routines_[place.routine].file) is_in_place[place.routine] = true;
        auto& first = first_lines.try_emplace(place.routine, place.file, place.line).first->second;
        if (first.first == place.file) first.second = std::min(first.second, place.line);
    }
    for (const auto& [id, first] : first_lines)
        if (Routine& routine = routines_[id];
            !is_in_place[id] && routine.file != no_id && files_[routine.file].is_system_header != 0)
            std::tie(routine.file, routine.line) = first;
}

void CatalogBuilder::pass_types_on() {
    const auto key_of = [](const AccessType& it) { return std::pair(it.op, it.object); };
    std::set<std::pair<OpId, ObjectId>> typed;
    for (const AccessType& it : access_types_) typed.insert(key_of(it));
    for (size_t at = 0; at < access_types_.size(); ++at) {
        AccessType it = access_types_[at];
        const auto moved = moves_.find(it.object);
        if (moved == moves_.end()) continue;
        for (const ObjectId to : moved->second) {
            it.object = to;
            if (typed.insert(key_of(it)).second) access_types_.push_back(it);
        }
    }
    std::ranges::stable_sort(access_types_, {}, key_of);
}

void CatalogBuilder::write(IndexWriter& writer) {
    if (!moves_.empty()) pass_types_on();
    move_routines_to_their_code();
    for (const ObjectId id : pools_)
        if (Object& pool = objects_[id]; pool.inner_site != no_id && !from_library_.contains(id)) {
            pool.name =
                intern(std::string(pool_name_start) + text(place(pool.inner_site).function) + ")");
            object_types_[id].reset();
        }
    for (ObjectId id = 0; id < objects_.size(); ++id) {
        if (!object_types_[id]) continue;
        Layout layout = layout_of(*object_types_[id]);
        if (doubtful_.contains(id)) layout.type += " (doubtful)";
        objects_[id].layout = intern(to_text(layout));
    }
    writer.write(sections::access_types, access_types_);
    writer.write(sections::texts, texts_);
    writer.write(sections::files, files_);
    writer.write(sections::places, places_);
    writer.write(sections::routines, routines_);
    writer.write(sections::functions, functions_);
    writer.write(sections::op_origins, op_origins_);
    writer.write(sections::objects, objects_);
}

}  // namespace cycleprof
