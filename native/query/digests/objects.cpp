#include <deque>

#include "query/var.h"
#include "query/var_walk.h"

namespace cycleprof {
namespace {

/// The targets that the names in `prof-top vars` come to. A digest keeps something for each op that
/// uses the object, so it saves nothing unless those run many times.
std::deque<Target> usual_targets(const Index& index) {
    constexpr i64 fewest_for_each_op = 8;
    std::vector<i64> surplus(index.objects().size());
    for (const AccessTotal& total : index.totals().accesses)
        surplus[total.object] += static_cast<i64>(total.cost.accesses()) - fewest_for_each_op;
    std::deque<Target> targets;
    std::map<std::tuple<ObjectKind, u32, u32>, std::vector<ObjectId>> namesakes;
    for (ObjectId id = 0; id < index.objects().size(); ++id) {
        const Object& object = index.objects()[id];
        if (object.kind == ObjectKind::global && object.size != 0) {
            if (surplus[id] >= 0)
                targets.push_back(
                    {.range = AddressRange{object.address, object.size}, .is_static = true});
        } else if (object.kind != ObjectKind::heap || object.blocks != 0) {
            namesakes[{object.kind, object.name.offset, object.function.offset}].push_back(id);
        }
    }
    for (const auto& [name, objects] : namesakes)
        if (std::ranges::any_of(objects, [&](ObjectId id) { return surplus[id] >= 0; }))
            targets.push_back({.objects = objects});
    return targets;
}

}  // namespace

void digest_objects(Selection& selection, DigestWriter& digests) {
    const Index& index = selection.index();
    if (!index.analysis().tells.addresses || index.analysis().elf_identity == 0) return;

    struct Walked {
        VarWalk walk;
        HistoryOutline outline;
    };

    // A global is asked for by its addresses, and so also gets what is carved out of it, and the
    // accesses that reach into it from its neighbour.
    struct Global {
        AddressRange range;
        Address furthest_end;  ///< Of it and those before it.
        Walked* walked;
    };

    const std::deque<Target> targets = usual_targets(index);
    std::deque<Walked> all;
    std::vector<Walked*> of_object(index.objects().size());
    std::vector<Global> globals;
    for (const Target& target : targets) {
        Walked& walked = all.emplace_back(
            Walked{{selection, target, shape_of(selection, target), ""}, HistoryOutline(index)});
        for (const ObjectId id : target.objects) of_object[id] = &walked;
        if (target.range) globals.push_back({*target.range, {}, &walked});
    }
    std::ranges::stable_sort(globals, {}, [](const Global& it) { return it.range.start; });
    Address furthest;
    for (Global& global : globals)
        global.furthest_end = furthest = std::max(furthest, global.range.end());
    selection.scan([&](const Event& event) {
        if (!event.record.is(Record::has_address) || event.op.access == Access::none) return;
        if (Walked* own = of_object[event.outcome.object]) own->walk.add(event, own->outline);
        const Address address = event.record.address;
        if (address >= furthest) return;
        auto global = std::ranges::upper_bound(globals, address, {}, &Global::furthest_end);
        for (; global != globals.end() && global->range.start < address + event.op.access_size;
             ++global)
            global->walked->walk.add(event, global->walked->outline);
    });
    for (; !all.empty(); all.pop_front()) all.front().walk.save(digests, all.front().outline);
}

}  // namespace cycleprof
