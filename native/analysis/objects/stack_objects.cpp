#include "analysis/objects/stack_objects.h"

#include <algorithm>

#include "program/dwarf_types.h"

namespace cycleprof {

using Kind = LocalLocation::Kind;

StackObjects::StackObjects(std::span<const StaticOp> ops, const Isa& isa, CatalogBuilder& catalog,
                           u32 address_space)
    : ops_(ops), isa_(isa), catalog_(catalog), address_space_(address_space) {}

Found StackObjects::find(Address address, CallStack& stack, const Registers& registers) {
    const std::optional<u64> stack_pointer = registers.get(isa_.stack_pointer);
    // A push stores before it moves the pointer, and x86 lets a leaf use the bytes below it.
    constexpr u64 largest_push = 512;
    const u64 reach = ops_[stack.frames().back().op].is_decoded ? largest_push : 0;
    if (!stack_pointer || address.value + reach < *stack_pointer) return {};
    stack.find_cfa(registers);
    const std::vector<Frame>& frames = stack.frames();
    if (const Found own = find_variable(address, frames.back(), &registers)) return own;

    // CFAs descend with depth. Those that are unknown belong to the outermost frames.
    const auto beyond = std::ranges::partition_point(
        frames, [&](const Frame& frame) { return !frame.cfa || address < *frame.cfa; });
    if (beyond == frames.begin() || !std::prev(beyond)->cfa) return {};
    const Frame& owner = *std::prev(beyond);
    if (beyond != frames.end()) {
        if (const Found variable = find_variable(address, owner, nullptr)) return variable;
        // An argument that is passed on the stack lies in the caller's frame.
        const bool callee_is_innermost = std::next(beyond) == frames.end();
        if (const Found argument =
                callee_is_innermost ? Found{} : find_variable(address, *beyond, nullptr))
            return argument;
    }
    const Address bottom = beyond == frames.end() ? std::min(Address{*stack_pointer}, address)
                                                  : beyond->cfa.value_or(address);
    return {frame_object(owner.op), address - bottom};
}

/// The address that `location` is relative to, if it is known.
std::optional<u64> StackObjects::base_of(const LocalLocation& location, const Frame& frame,
                                         const Registers* registers) const {
    if (location.kind == Kind::from_cfa)
        return frame.cfa ? std::optional(frame.cfa->value) : std::nullopt;
    if (location.base != isa_.stack_pointer && location.base != isa_.frame_pointer)
        return std::nullopt;
    if (registers != nullptr) return registers->get(location.base);
    return location.base == isa_.stack_pointer ? frame.stack_pointer : frame.frame_pointer;
}

/// `registers` are those of the innermost frame, and null for a caller.
Found StackObjects::find_variable(Address address, const Frame& frame, const Registers* registers) {
    const StaticOp& op = ops_[frame.op];
    const auto [entry, added] = slots_by_op_.try_emplace(frame.op);
    if (added) {
        for (const LocalLocation& location : locals_at(file_of(op), op.pc))
            if (location.kind != Kind::in_register && !name_of(location.variable).empty())
                entry.value().push_back({location});
    }
    Slot* match = nullptr;
    u64 match_offset = 0;
    for (Slot& slot : entry.value()) {
        const std::optional<u64> base = base_of(slot.location, frame, registers);
        const u64 offset =
            address.value - base.value_or(0) - static_cast<u64>(slot.location.offset);
        if (!base || offset >= slot.location.size) continue;
        // Out of their scopes, two variables that share a slot cannot be told apart.
        if (match != nullptr) return {};
        match = &slot;
        match_offset = offset;
        if (slot.location.in_scope) break;
    }
    if (match == nullptr) return {};
    if (match->location.kind == Kind::from_register && holds_saved_register(address, frame))
        return {};
    if (match->object == no_id) match->object = variable_object(match->location, op);
    return {match->object, match->location.piece_offset + match_offset};
}

/// Clang places variables relative to a register that is not yet, or no longer, set up while the
/// function saves and restores registers. Those accesses can seem to hit any variable.
bool StackObjects::holds_saved_register(Address address, const Frame& frame) {
    const auto [entry, added] =
        saved_slots_by_function_.try_emplace(catalog_.origin(frame.op).function);
    const LoadedFile file = added ? file_of(ops_[frame.op]) : LoadedFile{};
    if (const NamedRange* function =
            file ? file.elf().function_at(file.in_file(ops_[frame.op].pc)) : nullptr) {
        for (const Address pc :
             {function->range.start + function->range.size / 2, function->range.end() - 1})
            for (const i64 slot : file.elf().saved_register_slots(pc))
                entry.value().push_back(slot);
    }
    return frame.cfa &&
           std::ranges::count(entry->second, static_cast<i64>(address - *frame.cfa)) != 0;
}

ObjectId StackObjects::variable_object(const LocalLocation& location, const StaticOp& op) {
    const auto [entry, added] =
        by_declaration_.try_emplace(key_of(declaration_of(location.variable)));
    if (!added) return entry->second;
    const LoadedFile file = file_of(op);
    const std::string function = file.program->qualified_name(location.scope->function().die);
    const std::string name = name_of(location.variable);
    const std::optional<Dwarf_Die> type = type_of(location.variable);
    entry.value() = catalog_.add_object(
        {.kind = ObjectKind::stack,
         .module = op.module,
         .address_space = address_space_,
         .name = catalog_.intern(function + "::" + name),
         .function = catalog_.intern(function),
         .variable = catalog_.intern(name),
         .address =
             location.in_scope ? op.pc : file.in_process(location.scope->ranges.front().start),
         .size = type ? size_of(*type) : 0},
        type);
    if (catalog_.modules()[op.module].is_system || is_declared_by_system(location.variable))
        of_system_.emplace(entry->second, true);
    return entry->second;
}

ObjectId StackObjects::frame_object(OpId op) {
    const u32 function = catalog_.origin(op).function;
    const auto [entry, added] = by_function_.try_emplace(function);
    if (added) {
        const std::string name = function == no_id
                                     ? "an unnamed function"
                                     : catalog_.text(catalog_.function(function).name);
        entry.value() = catalog_.add_object({.kind = ObjectKind::frame,
                                             .address_space = address_space_,
                                             .name = catalog_.intern("(frame of " + name + ")"),
                                             .function = catalog_.intern(name)});
    }
    return entry->second;
}

}  // namespace cycleprof
