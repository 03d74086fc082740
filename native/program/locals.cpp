#include "program/locals.h"

#include <algorithm>
#include <span>

#include "program/dwarf_types.h"

namespace cycleprof {
namespace {

using Steps = std::span<const Dwarf_Op>;
struct Spot {
    LocalLocation::Kind kind;
    Register base;
    i64 offset;
};

Steps steps_at(Dwarf_Die die, unsigned attribute, Address pc) {
    Dwarf_Attribute found;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_attr(&die, attribute, &found) == nullptr ||
        dwarf_getlocation_addr(&found, pc.value, &steps, &count, 1) != 1)
        return {};
    return {steps, count};
}

std::optional<Spot> simple_spot(Steps steps, const std::optional<Spot>& frame_base) {
    if (steps.size() != 1) return std::nullopt;
    const u8 atom = steps[0].atom;
    const auto number = static_cast<i64>(steps[0].number);
    if (atom == DW_OP_call_frame_cfa) return Spot{LocalLocation::Kind::from_cfa, no_register, 0};
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
        return Spot{LocalLocation::Kind::in_register, static_cast<Register>(atom - DW_OP_reg0), 0};
    if (atom == DW_OP_regx && number < no_register)
        return Spot{LocalLocation::Kind::in_register, static_cast<Register>(number), 0};
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return Spot{LocalLocation::Kind::from_register, static_cast<Register>(atom - DW_OP_breg0),
                    number};
    if (atom != DW_OP_fbreg || !frame_base) return std::nullopt;
    return Spot{frame_base->kind == LocalLocation::Kind::from_cfa
                    ? LocalLocation::Kind::from_cfa
                    : LocalLocation::Kind::from_register,
                frame_base->base, frame_base->offset + number};
}

class Collector {
public:
    Collector(const Scope& function, Address pc, std::vector<InlineFrame> frames)
        : pc_(pc),
          frames_(std::move(frames)),
          frame_base_(simple_spot(steps_at(function.die, DW_AT_frame_base, pc), {})) {
        collect(function);
        std::ranges::stable_partition(found_, &LocalLocation::in_scope);
    }

    std::vector<LocalLocation> take() { return std::move(found_); }

private:
    void collect(const Scope& scope) {
        for (const Dwarf_Die& variable : scope.variables) collect(variable, scope);
        for (const Scope* child : scope.children) collect(*child);
    }

    void collect(const Dwarf_Die& variable, const Scope& scope) {
        Steps steps = steps_at(variable, DW_AT_location, pc_);
        const std::optional<Dwarf_Die> type = steps.empty() ? std::nullopt : type_of(variable);
        for (u64 piece_offset = 0; type && !steps.empty();) {
            const auto end = std::ranges::find(steps, u8{DW_OP_piece}, &Dwarf_Op::atom);
            const u64 size = end == steps.end() ? size_of(*type) : end->number;
            const std::optional<Spot> spot = simple_spot({steps.begin(), end}, frame_base_);
            if (spot &&
                (spot->kind == LocalLocation::Kind::in_register || is_declared(variable, scope))) {
                found_.push_back({variable, &scope, scope.contains(pc_), piece_offset, size,
                                  spot->kind, spot->base, spot->offset});
            }
            piece_offset += size;
            steps = {end == steps.end() ? end : end + 1, steps.end()};
        }
    }

    /// Until then a temporary, which has no entry of its own, may be using the variable's slot.
    [[nodiscard]] bool is_declared(const Dwarf_Die& variable, const Scope& scope) const {
        const auto frame = std::ranges::find(frames_, &scope.function(), &InlineFrame::function);
        return frame == frames_.end() || tag_of(variable) != DW_TAG_variable ||
               frame->source.line >= number_of(variable, DW_AT_decl_line).value_or(0) ||
               frame->source.line < number_of(scope.function().die, DW_AT_decl_line).value_or(0);
    }

    Address pc_;
    std::vector<InlineFrame> frames_;
    std::optional<Spot> frame_base_;
    std::vector<LocalLocation> found_;
};

Home home_of(Dwarf_Die variable) {
    Dwarf_Attribute location;
    if (dwarf_attr(&variable, DW_AT_location, &location) == nullptr) return Home::optimised_out;
    Home home = Home::optimised_out;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    for (std::ptrdiff_t at = 0;
         (at = dwarf_getlocations(&location, at, &base, &start, &end, &steps, &count)) > 0;) {
        if (count == 0) continue;
        const u8 last = steps[count - 1].atom;
        const bool is_address = last == DW_OP_fbreg || last == DW_OP_deref || last == DW_OP_bregx ||
                                (last >= DW_OP_breg0 && last <= DW_OP_breg31);
        home = std::max(home, is_address ? Home::memory : Home::registers);
    }
    return home;
}

void find_locals_in(const Program& program, const Scope& scope, std::string_view name,
                    std::vector<LocalVariable>& found) {
    for (const Dwarf_Die& variable : scope.variables)
        if (name_of(variable) == name)
            found.push_back({program.qualified_name(scope.function().die), home_of(variable)});
    for (const Scope* child : scope.children) find_locals_in(program, *child, name, found);
}

}  // namespace

std::vector<LocalLocation> locals_at(LoadedFile file, Address pc) {
    pc = file.in_file(pc);
    const Scope* function = file ? file.program->function_scope(pc) : nullptr;
    return function == nullptr ? std::vector<LocalLocation>{}
                               : Collector(*function, pc, file.program->frames_at(pc)).take();
}

std::vector<Declared> declared_on_line(const Scope& scope, u32 line) {
    std::vector<Declared> found;
    for (const Dwarf_Die& variable : scope.variables) {
        if (tag_of(variable) == DW_TAG_variable && number_of(variable, DW_AT_decl_line) == line &&
            !name_of(variable).empty())
            found.push_back({variable, &scope});
    }
    for (const Scope* child : scope.children) {
        if (child->is_inlined()) continue;
        const std::vector<Declared> more = declared_on_line(*child, line);
        found.insert(found.end(), more.begin(), more.end());
    }
    return found;
}

std::vector<LocalVariable> find_locals(const Program& program, Address pc, std::string_view name) {
    std::vector<LocalVariable> found;
    if (const Scope* function = program.function_scope(pc))
        find_locals_in(program, *function, name, found);
    return found;
}

bool is_declared_by_system(Dwarf_Die variable) {
    const std::string file = declaring_file(variable);
    return !file.empty() && make_source_path(file.c_str(), nullptr).is_system_header();
}

}  // namespace cycleprof
