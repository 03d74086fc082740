#include "analysis/objects/access_typer.h"

namespace cycleprof {
namespace {

using Tag = AccessTyper::Tag;

bool holds(const Tag& tag, const Registers& registers, Register name) {
    return tag.shape != nullptr && registers.get(name) == tag.value;
}

/// A copy of a pointer, or its sum with a number, points to the same type.
Tag derive(const StaticOp& op, u64 result, const Registers& registers,
           const AccessTyper::Tags& tags) {
    Tag only;
    size_t count = 0;
    for (size_t slot = 0; slot < op.source_count; ++slot) {
        const Tag& tag = tags[op.sources[slot]];
        if (!holds(tag, registers, op.sources[slot])) continue;
        if (tag.value == result) return tag;
        only = tag;
        ++count;
    }
    const u64 distance = std::max(result, only.anchor) - std::min(result, only.anchor);
    return count == 1 && distance < only.anchor / 2 ? Tag{only.shape, only.anchor, result} : Tag{};
}

/// The sources of a store start with its data, unless that is the zero register.
size_t first_address_slot(const StaticOp& op) {
    if (op.access != Access::store || op.source_count < 2) return 0;
    return op.sources[0] == data_register && op.source_count > 2 ? 2 : 1;
}

}  // namespace

AccessTyper::AccessTyper(size_t op_count, CatalogBuilder& catalog)
    : catalog_(catalog), declared_of_op_(op_count, no_id) {}

inline const AccessTyper::Declared& AccessTyper::declared_at(const Step& step) {
    u32& position = declared_of_op_[step.record.op];
    if (position != no_id) [[likely]]
        return declared_[position];
    position = 0;
    if (catalog_.origin(step.record.op).place == no_id) return declared_[0];
    const LoadedFile file = catalog_.modules().file(step.op.module);
    const Address pc = file.in_file(step.op.pc);
    Declared it;
    if (step.op.flow == Flow::ret) it.returned = shapes_.returned_at(*file.program, pc);
    bool says_any = it.returned != nullptr;
    for (size_t slot = 0; slot < step.op.source_count; ++slot) {
        it.sources[slot] = shapes_.pointer_in(*file.program, pc, step.op.sources[slot]);
        says_any |= it.sources[slot].shape != nullptr;
    }
    if (!says_any) return declared_[0];
    position = static_cast<u32>(declared_.size());
    return declared_.emplace_back(it);
}

/// A heap object's type is only that of the pointer that first received it, and proves nothing.
inline const TypeShape* AccessTyper::shape_of_variable(ObjectId id) {
    if (id >= variable_shapes_.size()) variable_shapes_.resize(id + 1);
    std::optional<const TypeShape*>& shape = variable_shapes_[id];
    if (shape) return *shape;
    const std::optional<Dwarf_Die> type = catalog_.type_of_object(id);
    const Object& object = catalog_.object(id);
    const LoadedFile file = catalog_.modules().file(object.module);
    return *(shape = type && file && object.kind != ObjectKind::heap
                         ? shapes_.of(*file.program, *type)
                         : nullptr);
}

inline TypedPlace AccessTyper::place_by(const Tag& tag, const Step& step, bool is_indexed) {
    const TypeShape& shape = *tag.shape;
    const u64 bytes = step.op.access_size;
    const auto distance = static_cast<i64>(step.record.address.value - tag.anchor);
    if (const auto* slot =
            distance < 0 ? nullptr : shape.slot_at(static_cast<u64>(distance), bytes))
        return {&shape, slot, static_cast<u64>(distance)};
    // A fixed step past a struct's end is more likely a cast to a larger one than the next element.
    if (shape.is_aggregate && distance >= 0 && tag.value == tag.anchor && !is_indexed) return {};
    const auto size = static_cast<i64>(shape.size);
    const auto offset = static_cast<u64>((distance % size + size) % size);
    const TypeShape::Slot* slot = shape.slot_at(offset, bytes);
    const bool fits = slot != nullptr && (slot->element != nullptr ||
                                          (slot->offset == offset && bytes % slot->size == 0));
    return fits ? TypedPlace{&shape, slot, offset} : TypedPlace{};
}

/// What is accessed through a pointer to its base class or common header is still what it is.
inline TypedPlace AccessTyper::refine(const TypedPlace& declared, const Tag& tag,
                                      const Step& step) {
    if (!tag.shape->is_aggregate) return declared;
    const u64 address = step.record.address.value;
    const auto as_seen_at = [&](u64 start) -> TypedPlace {
        const Seen& seen = largest_at(start);
        if (seen.address != start || seen.shape == nullptr || seen.shape->size <= tag.shape->size)
            return {};
        const u64 key = std::bit_cast<u64>(seen.shape) * 0x9e3779b1 + std::bit_cast<u64>(tag.shape);
        auto [known, added] = extensions_.try_emplace(key);
        if (added) known.value() = seen.shape->extends(*tag.shape);
        const auto* slot =
            known->second ? seen.shape->slot_at(address - start, step.op.access_size) : nullptr;
        return slot == nullptr ? TypedPlace{} : TypedPlace{seen.shape, slot, address - start};
    };
    if (const TypedPlace larger = address < tag.anchor ? TypedPlace{} : as_seen_at(tag.anchor))
        return larger;
    if (!declared) return {};
    const u64 start = address - declared.offset;
    if (const TypedPlace larger = start == tag.anchor ? TypedPlace{} : as_seen_at(start))
        return larger;
    largest_at(start) = {start, declared.shape};
    return declared;
}

void AccessTyper::take_access(const Step& step, const Registers& registers, Tags& tags) {
    const StaticOp& op = step.op;
    const u64 address = step.record.address.value;
    const size_t first = first_address_slot(op);
    const Tag* base = nullptr;
    size_t tagged = 0;
    size_t registers_used = 0;
    for (size_t slot = first; slot < op.source_count; ++slot) {
        const Register name = op.sources[slot];
        registers_used += name < first_float_register || name >= first_temporary ? 1 : 0;
        if (holds(tags[name], registers, name)) base = &tags[name], ++tagged;
    }
    const TypeShape* variable = shape_of_variable(step.outcome.object);
    TypedPlace declared, refined;
    if (tagged == 1 &&
        (variable == nullptr || (!variable->is_aggregate && base->shape->is_aggregate))) {
        declared = place_by(*base, step, registers_used > 1);
        refined = refine(declared, *base, step);
    }
    const bool is_by_pointer = static_cast<bool>(refined);
    if (!refined && variable != nullptr) {
        const u64 offset = step.outcome.offset % variable->size;
        if (const auto* slot = variable->slot_at(offset, op.access_size))
            declared = refined = {variable, slot, offset};
    }
    if (refined && (is_by_pointer || refined.shape->is_aggregate ||
                    catalog_.object(step.outcome.object).kind != ObjectKind::stack))
        votes_.add(step.record.op, step.outcome, declared, refined);
    if (!refined && tagged == 1) votes_.add_misfit(step.record.op, step.outcome.object);

    if (op.access == Access::store && first != 0) {
        const Register data = op.sources[first - 1];
        if (holds(tags[data], registers, data)) stored_at(address) = {address, tags[data]};
    }
    if (op.access != Access::load || op.result_count == 0 || !step.values.has_result(0)) return;
    const u64 value = step.values.results[0];
    const TypeShape* pointee =
        refined ? shapes_.pointee_at(*refined.shape, *refined.slot, refined.offset) : nullptr;
    const Stored& stored = stored_at(address);
    tags[op.results[0]] = pointee != nullptr ? Tag{pointee, value, value}
                          : stored.address == address && stored.tag.value == value ? stored.tag
                                                                                   : Tag{};
}

void AccessTyper::take(const Step& step, const Isa& isa, const Registers& registers, Tags& tags) {
    const StaticOp& op = step.op;
    const Declared& declared = declared_at(step);
    for (size_t slot = 0; &declared != declared_.data() && slot < op.source_count; ++slot) {
        const auto [shape, bias] = declared.sources[slot];
        const std::optional<u64> value = registers.get(op.sources[slot]);
        if (shape == nullptr || !value) continue;
        Tag& tag = tags[op.sources[slot]];
        // A pointer to a number may be one to a field, which tells more.
        const bool is_within = !shape->is_aggregate && tag.shape != nullptr &&
                               tag.value == *value && tag.shape->is_aggregate &&
                               *value - tag.anchor < tag.shape->size && *value != tag.anchor;
        if (!is_within) tag = {shape, *value + static_cast<u64>(bias), *value};
    }
    if (op.access != Access::none) {
        if (step.record.is(Record::has_address)) take_access(step, registers, tags);
    } else if (op.result_count != 0 && op.flow == Flow::next && step.values.has_result(0)) {
        tags[op.results[0]] = derive(op, step.values.results[0], registers, tags);
    }
    // What an allocator took its result for means nothing to its caller.
    if (op.flow == Flow::ret) {
        const u64 value = registers.get(isa.return_value).value_or(0);
        tags[isa.return_value] = {declared.returned, value, value};
    }
}

}  // namespace cycleprof
