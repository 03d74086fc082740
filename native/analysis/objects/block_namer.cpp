#include "analysis/objects/block_namer.h"

#include <algorithm>

#include "program/dwarf_types.h"
#include "program/locals.h"

namespace cycleprof {
namespace {

/// An assignment comes within a few ops of its call, even unoptimised. Ops of callees do not count.
constexpr u32 steps_to_watch = 48;
constexpr u32 blocks_to_watch = 4;
constexpr size_t most_watches = 8;

bool returns_pointer(const Scope* function) {
    const std::optional<Dwarf_Die> type =
        function == nullptr ? std::nullopt : type_of(function->die);
    const std::optional<PointerPart> pointer = type ? pointer_at(*type, 0) : std::nullopt;
    return pointer && pointer->path.empty();
}

}  // namespace

void BlockNamer::watch(u16 thread, const HeapBlock& block) {
    std::erase_if(watches_, [&](const Watch& old) { return old.object == block.object; });
    Site& site = sites_[block.object];
    if (site.blocks_watched == 0) {
        site.place = catalog_.object(block.object).site;
        name_by_declaration(block.object, site.place);
    }
    if (site.best || site.blocks_watched >= blocks_to_watch) return;
    ++site.blocks_watched;
    if (watches_.size() == most_watches) watches_.erase(watches_.begin());
    watches_.push_back({thread, block.range, block.object, block.site_depth, steps_to_watch});
    watches_.back().holders.set(isa_.return_value);
}

/// An optimised `std::vector` has no location at all. Until a receiver shows, the one variable that
/// the site's line declares will do, if it is or starts with a pointer.
void BlockNamer::name_by_declaration(ObjectId id, u32 place) {
    const Scope* function = place == no_id ? nullptr : catalog_.scope_of(place);
    if (function == nullptr) return;
    const std::vector<Declared> declared =
        catalog_.locals_of(*function).declared_on_line(*function, catalog_.place(place).line);
    const auto type = declared.size() == 1 ? type_of(declared[0].variable) : std::nullopt;
    const auto pointer = type ? pointer_at(*type, 0) : std::nullopt;
    if (!pointer || !pointer->path.empty()) return;
    Object& object = catalog_.object(id);
    object.name = object.variable = catalog_.intern(name_of(declared[0].variable));
    object.address =
        declared[0].scope->ranges.front().start + catalog_.modules()[object.module].bias;
    if (pointer->target && size_of(*pointer->target) != 0)
        catalog_.type_of_object(id) = pointer->target;
}

void BlockNamer::observe(const Step& step, const std::vector<Frame>& frames,
                         bool touches_users_object) {
    const StaticOp& op = step.op;
    const size_t depth = frames.size() - 1;
    std::erase_if(watches_, [&](const Watch& watch) {
        return watch.thread == step.record.thread && (depth < watch.depth || watch.steps_left == 0);
    });
    for (Watch& watch : watches_) {
        if (watch.thread != step.record.thread) continue;
        const u64 address = watch.block.start.value;
        if (depth == watch.depth) {
            --watch.steps_left;
            look_in_registers(watch, op);
        }
        if (op.access != Access::none && watch.block.contains(step.record.address))
            ++watch.accesses;
        const bool in_callee_frame =
            depth > watch.depth && touches_users_object &&
            catalog_.object(step.outcome.object).kind == ObjectKind::stack &&
            step.record.address < frames[watch.depth + 1].cfa;
        if (op.access == Access::store && op.source_count > 1 &&
            watch.holders[op.sources[op.sources[0] == data_register ? 1 : 0]] &&
            stored_value(op, step.values) == address && touches_users_object && !in_callee_frame)
            look_in_memory(watch, {step.outcome.object, step.outcome.offset});

        const bool may_pass_it_on =
            op.access == Access::load ||
            std::any_of(op.sources.begin(), op.sources.begin() + op.source_count,
                        [&](Register source) { return watch.holders[source]; });
        for (size_t slot = 0; slot < op.result_count; ++slot)
            watch.holders[op.results[slot]] =
                may_pass_it_on && step.values.results[slot] == address;
    }
}

void BlockNamer::note_stored(Address block, Found where) {
    if (watches_.empty() || watches_.back().block.start != block) return;
    watches_.back().holders.reset();
    if (where) look_in_memory(watches_.back(), where);
}

template <typename IsThere>
bool BlockNamer::locate(const Watch& watch, Receiver& receiver, IsThere is_there) {
    const bool may_be_wrapped =
        HeapBlock{.range = watch.block, .accesses = watch.accesses}.is_hardly_touched();
    u32 level = 0;
    for (u32 place = sites_[watch.object].place; place != no_id;
         place = catalog_.place(place).caller) {
        if (is_there(place)) {
            receiver.place = place;
            receiver.rank.level = level;
            return true;
        }
        if (!may_be_wrapped || !returns_pointer(catalog_.scope_of(place))) break;
        ++level;
    }
    return false;
}

void BlockNamer::look_in_registers(const Watch& watch, const StaticOp& op) {
    if (watch.holders.none()) return;
    const LoadedFile file = catalog_.modules().file(op.module);
    const Address pc = file.in_file(op.pc);
    const Scope* around = file ? file.program->function_scope(pc) : nullptr;
    if (around == nullptr) return;
    for (const LocalLocation& local : catalog_.locals_of(*around).moving_at(pc)) {
        if (local.kind != LocalLocation::Kind::in_register || !watch.holders[local.base]) continue;
        const std::optional<Dwarf_Die> type = type_of(local.variable);
        const auto pointer = type ? pointer_at(*type, local.piece_offset) : std::nullopt;
        if (!pointer || name_of(local.variable).empty() || is_declared_by_system(local.variable))
            continue;
        Receiver receiver{
            name_of(local.variable) + pointer->path,
            pointer->target,
            {},
            no_id,
            local.scope->contains(pc) ? op.pc : file.in_process(local.scope->ranges.front().start)};
        const Scope* function = &local.scope->function();
        if (!locate(watch, receiver,
                    [&](u32 place) { return catalog_.scope_of(place) == function; }))
            continue;
        receiver.rank.declared_on_the_line =
            number_of(local.variable, DW_AT_decl_line) == catalog_.place(receiver.place).line;
        offer(watch, receiver);
    }
}

void BlockNamer::look_in_memory(const Watch& watch, Found where) {
    const std::optional<Dwarf_Die> type = catalog_.type_of_object(where.object);
    const u64 size = type ? size_of(*type) : 0;
    const auto pointer =
        type ? pointer_at(*type, size == 0 ? where.offset : where.offset % size) : std::nullopt;
    if (!pointer || where.object == watch.object) return;
    const Object& holder = catalog_.object(where.object);
    Receiver receiver{
        catalog_.text(holder.kind == ObjectKind::stack ? holder.variable : holder.name),
        pointer->target,
        {},
        sites_[watch.object].place,
        holder.kind == ObjectKind::stack ? holder.address : Address{}};
    if (holder.kind != ObjectKind::heap) {
        receiver.name += pointer->path;
    } else if (holder.size > size || !pointer->path.starts_with('.')) {
        receiver.name += "[]" + pointer->path;
    } else {
        receiver.name += "->" + pointer->path.substr(1);
    }
    if (holder.kind == ObjectKind::stack) {
        locate(watch, receiver, [&](u32 place) {
            return catalog_.place(place).function.offset == holder.function.offset;
        });
    } else {
        // What an inlined wrapper returns, its outermost caller stores.
        locate(watch, receiver, [&](u32 place) {
            return catalog_.place(place).caller == no_id ||
                   !returns_pointer(catalog_.scope_of(place));
        });
    }
    offer(watch, receiver);
}

void BlockNamer::offer(const Watch& watch, const Receiver& receiver) {
    Site& site = sites_[watch.object];
    const bool wins = !site.best || receiver.rank.beats(*site.best);
    std::optional<Dwarf_Die>& type = catalog_.type_of_object(watch.object);
    if (receiver.target && size_of(*receiver.target) != 0 && (wins || !type))
        type = receiver.target;
    if (!wins) return;
    site.best = receiver.rank;
    Object& object = catalog_.object(watch.object);
    object.name = object.variable = catalog_.intern(receiver.name);
    object.address = receiver.scope_pc;
    if (receiver.place == no_id) return;
    object.site = receiver.place;
    object.function = catalog_.place(receiver.place).function;
}

}  // namespace cycleprof
