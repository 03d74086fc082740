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

bool StackObjects::View::is_declared(const LocalLocation& location) const {
    const auto at =
        std::ranges::find(lines, &location.scope->function(), &std::pair<const Scope*, u32>::first);
    return at == lines.end() || at->second >= location.declared_line ||
           at->second < location.function_line;
}

StackObjects::View& StackObjects::view_from(OpId op) {
    if (op >= views_.size()) views_.resize(ops_.size());
    if (views_[op]) return *views_[op];
    View& view = *(views_[op] = std::make_unique<View>());
    const LoadedFile file = file_of(ops_[op]);
    view.pc = file.in_file(ops_[op].pc);
    const Scope* function = file ? file.program->function_scope(view.pc) : nullptr;
    if (function == nullptr) return view;
    view.locals = &catalog_.locals_of(*function);
    for (const LocalLocation& location : view.locals->moving_at(view.pc))
        if (location.kind != Kind::in_register && !name_of(location.variable).empty())
            view.moving.push_back(location);
    if (view.moving.empty() && view.locals->fixed().empty()) view.locals = nullptr;
    if (view.locals != nullptr)
        for (const InlineFrame& frame : file.program->frames_at(view.pc))
            view.lines.emplace_back(frame.function, frame.source.line);
    return view;
}

/// `registers` are those of the innermost frame, and null for a caller.
Found StackObjects::find_variable(Address address, const Frame& frame, const Registers* registers) {
    View& view = view_from(frame.op);
    if (view.locals == nullptr) return {};
    const auto base = [&](const LocalLocation& it) { return base_of(it, frame, registers); };
    const auto offset_in = [&](const LocalLocation& it) {
        const std::optional<u64> from = base(it);
        return from ? address.value - *from - static_cast<u64>(it.offset) : it.size;
    };
    const auto answer = [&](const LocalLocation& it, u64 offset) {
        return it.kind == Kind::from_register && holds_saved_register(address, frame)
                   ? Found{}
                   : Found{view.last_object, it.piece_offset + offset};
    };
    if (const LocalLocation* last = view.last_in_scope)
        if (const u64 offset = offset_in(*last); offset < last->size) return answer(*last, offset);

    const LocalLocation* match = nullptr;
    u64 match_offset = 0;
    size_t count = 0;
    bool in_scope = false;
    const auto consider = [&](const LocalLocation& it, u64 offset) {
        if (offset >= it.size || !view.is_declared(it)) return;
        ++count;
        const bool is_in = it.scope->contains(view.pc);
        // Of two in scope, the outer one, whose entry comes first, has the slot.
        if (in_scope && (!is_in || key_of(match->variable) < key_of(it.variable))) return;
        std::tie(match, match_offset, in_scope) = std::tuple(&it, offset, is_in);
    };
    for (const LocalLocation& it : view.moving) consider(it, offset_in(it));
    view.locals->find_fixed(address.value, base, [&](size_t at, u64 offset) {
        consider(view.locals->fixed()[at], offset);
    });
    // An optimiser moves accesses out of their variable's block, where two variables that share a
    // slot cannot be told apart.
    if (match == nullptr || (!in_scope && count > 1) ||
        (match->kind == Kind::from_register && holds_saved_register(address, frame)))
        return {};
    view.last_in_scope = in_scope && count == 1 ? match : nullptr;
    view.last_object = variable_object(*match, ops_[frame.op], in_scope);
    return answer(*match, match_offset);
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

ObjectId StackObjects::variable_object(const LocalLocation& location, const StaticOp& op,
                                       bool in_scope) {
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
         .address = in_scope ? op.pc : file.in_process(location.scope->ranges.front().start),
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
