#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "model/simulator.h"
#include "query/whatif/declaration.h"
#include "query/whatif/edited_objects.h"

namespace cycleprof {
namespace {

constexpr u64 largest_edit = 1 << 20;

size_t object_count(const Profile& profile) {
    return profile.index().objects().size() + profile.user_ranges().size();
}

u64 size_of_object(const Profile& profile, ObjectId id) {
    const std::span<const Object> objects = profile.index().objects();
    return profile.is_user_range(id) ? profile.user_ranges()[id - objects.size()].range.size
                                     : objects[id].size;
}

void check(const Profile& profile, const LayoutChange& change) {
    using enum LayoutChange::Kind;
    if ((change.kind == pad || change.kind == align) &&
        (change.bytes == 0 || change.bytes > largest_edit))
        fail("The bytes for {} must be from 1 to {}.", change.subject, with_commas(largest_edit));
    if (change.kind == align && !std::has_single_bit(change.bytes))
        fail("An alignment is a power of two, which {} is not.", change.bytes);
    if ((change.kind == reorder || change.kind == split) && change.fields.empty())
        fail("Name the fields of {} that come first.", change.subject);
    for (const ObjectId id : change.objects) {
        if (id >= object_count(profile)) fail("There is no object {}.", id);
        const ObjectKind kind = profile.name_of(id).kind;
        if (kind == ObjectKind::frame || kind == ObjectKind::allocator ||
            kind == ObjectKind::region || kind == ObjectKind::unknown)
            fail("{} is no variable or heap site, so it has no layout to change.", change.subject);
        const bool is_of_whole =
            change.kind == align || (change.kind == pad && kind == ObjectKind::heap);
        if (profile.layout_of(id) == nullptr && !is_of_whole)
            fail("The type of {} is unknown. Build it with -g, or give it one with prof-name.",
                 change.subject);
    }
}

}  // namespace

std::vector<ObjectId> objects_with_type(const Profile& profile, std::string_view type) {
    const Index& index = profile.index();
    std::vector<ObjectId> found;
    for (ObjectId id = 0; id < object_count(profile); ++id) {
        // Few need their layout read.
        if (!profile.is_user_range(id)) {
            const Object& object = index.objects()[id];
            if ((object.kind == ObjectKind::heap && object.blocks == 0) ||
                index.text(object.layout).find(bare_type(type)) == std::string::npos)
                continue;
        }
        if (const Layout* layout = profile.layout_of(id);
            layout != nullptr && find_type(*layout, type) != nullptr)
            found.push_back(id);
    }
    return found;
}

EditedObjects::EditedObjects(const Selection& selection, const std::vector<LayoutChange>& changes)
    : shapes_(object_count(selection.profile())), sizes_in_place_(shapes_.size()) {
    const Profile& profile = selection.profile();
    std::map<ObjectId, std::vector<const LayoutChange*>> edits;
    std::vector<const LayoutChange*> of_types;
    std::vector<const Layout*> types;
    for (const LayoutChange& change : changes) {
        check(profile, change);
        for (const ObjectId id : change.objects) edits[id].push_back(&change);
        if (!change.is_of_type()) continue;
        const std::vector<ObjectId> holders = objects_with_type(profile, change.subject);
        if (holders.empty())
            fail(
                "No object that the run accesses is called {}, or has that type. prof-top vars "
                "lists them.",
                excerpt(change.subject));
        for (const ObjectId id : holders) edits.try_emplace(id);
        of_types.push_back(&change);
        types.push_back(find_type(*profile.layout_of(holders.front()), change.subject));
        if (types.back()->fields.empty())
            fail("{} is no struct or class. Name a variable or a heap site of that type.",
                 change.subject);
    }
    for (const Layout* type : types)
        declare(declaration_of(Shape(*type, false, {}, of_types), "", false));
    for (const auto& [id, own] : edits) shape_object(profile, id, own, of_types);
    find_globals(profile);
    find_blocks(selection);
    std::ranges::sort(extents_);
    extents_.erase(std::unique(extents_.begin(), extents_.end()), extents_.end());
}

void EditedObjects::declare(std::string text) {
    if (std::ranges::count(declarations, text) == 0) declarations.push_back(std::move(text));
}

void EditedObjects::shape_object(const Profile& profile, ObjectId id,
                                 const std::vector<const LayoutChange*>& own,
                                 const std::vector<const LayoutChange*>& of_types) {
    const auto [name, kind, source] = profile.name_of(id);
    const bool is_heap = kind == ObjectKind::heap;
    const Layout* layout = profile.layout_of(id);
    const u64 size = size_of_object(profile, id);
    auto shape = std::make_unique<Shape>(layout == nullptr ? Layout{.element_size = size} : *layout,
                                         is_heap, own, of_types);
    constexpr u64 largest_object = u64{1} << 40;
    if (shape->size_after(size) > largest_object) fail("{} would take more than a terabyte.", name);
    if (kind == ObjectKind::stack || kind == ObjectKind::per_thread) {
        if (shape->size_after(size) > size || shape->alignment() != 1) {
            if (!own.empty())
                fail(
                    "{} is on the stack or thread-local, so it can be rearranged, but not padded "
                    "or aligned.",
                    name);
            notes.push_back(
                fmt::format("{} is on the stack or thread-local, and keeps its old layout.", name));
            return;
        }
        sizes_in_place_[id] = size;
    }
    if (layout != nullptr && !own.empty()) {
        const std::string variable =
            profile.is_user_range(id)
                ? name
                : profile.index().text(profile.index().objects()[id].variable);
        declare(declaration_of(*shape, variable.empty() ? "block" : variable, is_heap));
    }
    shapes_[id] = std::move(shape);
}

void EditedObjects::find_globals(const Profile& profile) {
    const std::span<const Object> objects = profile.index().objects();
    std::set<u32> modules;
    for (ObjectId id = 0; id < objects.size(); ++id)
        if (objects[id].kind == ObjectKind::global && shapes_[id])
            modules.insert(objects[id].module);
    for (ObjectId id = 0; id < objects.size(); ++id) {
        const Object& it = objects[id];
        if (it.kind == ObjectKind::global && modules.contains(it.module))
            extents_.push_back(
                {it.address.value ^ space_bits(it.address_space), it.size, id, false});
    }
    const u64 space = space_bits(profile.index().trace().threads.front().address_space);
    auto id = static_cast<ObjectId>(objects.size());
    for (const UserRange& it : profile.user_ranges()) {
        if (shapes_[id])
            extents_.push_back({it.range.start.value ^ space, it.range.size, id, false});
        ++id;
    }
}

void EditedObjects::find_blocks(const Selection& selection) {
    const Index& index = selection.index();
    bool has_any = false;
    for (ObjectId id = 0; id < index.objects().size(); ++id)
        has_any |= shapes_[id] && index.objects()[id].kind == ObjectKind::heap;
    for (size_t block = 0; has_any && block < index.records().blocks().size(); ++block) {
        selection.show_progress(block);
        for (const HeapEvent& it : index.heap_events(block))
            if (shape_of(it.object) != nullptr)
                extents_.push_back({it.block.start.value ^ space_bits(it.address_space),
                                    it.block.size, it.object, true});
    }
}

}  // namespace cycleprof
