#include "analysis/objects/type_votes.h"

#include <algorithm>

namespace cycleprof {
namespace {

/// `received` is the type that the block was given to, and `leader` the one that it is used as
/// most.
bool looks_like_a_pool(u64 size, const TypeShape* received, const TypeShape& leader,
                       bool is_mixed) {
    constexpr u64 smallest_pool = 1024;
    if (size < std::max(smallest_pool, leader.size * 8)) return false;
    if (received == nullptr || !received->is_aggregate) return is_mixed;
    return received->is_storage() || (!leader.extends(*received) && received->size < size / 2);
}

}  // namespace

void TypeVotes::add(OpId op, const AccessOutcome& outcome, const TypedPlace& declared,
                    const TypedPlace& refined) {
    TypeBallot& ballot = ballots_[u64{op} << 32 | outcome.object];
    ++ballot.count;
    ballot.refined.add({refined.shape, refined.slot});
    ballot.type.add(refined.shape);
    if (declared) ballot.declared.add({declared.shape, declared.slot}), ++ballot.declared_count;
    const u64 start = outcome.offset - refined.offset;
    ballot.aligned += start == 0 || start % refined.shape->size == 0 ? 1 : 0;
}

TypeVotes::Use TypeVotes::support_among(const std::vector<std::pair<const TypeShape*, Use>>& uses,
                                        const TypeShape& shape) {
    Use sum;
    for (const auto& [used, use] : uses)
        if (used == &shape || shape.extends(*used))
            sum = {sum.count + use.count, sum.aligned + use.aligned};
    return sum;
}

void TypeVotes::settle_block(ObjectId id, const std::vector<std::pair<const TypeShape*, Use>>& uses,
                             TypeShapes& shapes, CatalogBuilder& catalog) {
    const auto support_for = [&](const TypeShape* shape) { return support_among(uses, *shape); };
    u64 all = 0;
    const TypeShape* leader = nullptr;
    for (const auto& [shape, use] : uses) {
        // Bytes are how anything is copied.
        all += shape->size == 1 ? 0 : use.count;
        if (shape->is_aggregate &&
            (leader == nullptr || support_for(shape).count > support_for(leader).count))
            leader = shape;
    }
    if (leader == nullptr) return;
    const Object& object = catalog.object(id);
    std::optional<Dwarf_Die>& type = catalog.type_of_object(id);
    const LoadedFile file = catalog.modules().file(object.module);
    const TypeShape* received = type && file ? shapes.of(*file.program, *type) : nullptr;
    if (received != nullptr && (received == leader || received->extends(*leader)) &&
        support_for(received).count * 2 >= all)
        return;
    const Use support = support_for(leader);
    const bool is_agreed =
        support.count * 10 >= all * 8 && support.aligned * 10 >= support.count * 9;
    // A part of what was received is no other type: its members have types too.
    const bool is_storage = received != nullptr && received->is_storage();
    const bool is_member = received != nullptr && !is_storage && received->size > leader->size &&
                           object.size < received->size * 2;
    if (is_member && !is_agreed) return;
    const auto is_other_struct = [&](const auto& it) {
        return it.first->is_aggregate && it.first != leader && !leader->extends(*it.first) &&
               it.first->size > leader->size / 8;
    };
    const bool is_mixed = !is_agreed && std::ranges::any_of(uses, is_other_struct);
    if (looks_like_a_pool(object.size, received, *leader, is_mixed)) catalog.note_pool(id);
    if (is_member) return;
    if (is_agreed) {
        type = leader->die;
    } else if (received != nullptr && support_for(received).count * 2 < all) {
        catalog.doubt_type_of(id);
    }
}

void TypeVotes::finish(TypeShapes& shapes, CatalogBuilder& catalog) {
    std::vector<u64> keys;
    for (const auto& [key, ballot] : ballots_) keys.push_back(key);
    std::ranges::sort(keys);
    std::map<ObjectId, std::vector<std::pair<const TypeShape*, Use>>> by_block;
    for (const u64 key : keys) {
        const TypeBallot& it = ballots_.at(key);
        const auto object = static_cast<ObjectId>(key);
        const bool is_declared =
            it.declared_count * 10 >= it.count * 9 && it.declared.agrees(it.declared_count);
        const TypedField field = it.refined.agrees(it.count) ? it.refined.leader
                                 : is_declared               ? it.declared.leader
                                 : it.type.agrees(it.count)  ? TypedField{it.type.leader, nullptr}
                                                             : TypedField{};
        if (field.first == nullptr) continue;
        catalog.add_access_type(static_cast<OpId>(key >> 32), object, *field.first, field.second);
        if (catalog.object(object).kind != ObjectKind::heap) continue;
        auto& uses = by_block[object];
        const auto found =
            std::ranges::find(uses, field.first, [](const auto& use) { return use.first; });
        Use& use = (found == uses.end() ? uses.emplace_back(field.first, Use{}) : *found).second;
        use = {use.count + it.count, use.aligned + it.aligned};
    }
    for (const auto& [object, uses] : by_block) settle_block(object, uses, shapes, catalog);
    ballots_ = {};
}

}  // namespace cycleprof
