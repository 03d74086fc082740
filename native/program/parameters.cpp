#include "program/parameters.h"

#include <fmt/core.h>

#include <bit>

#include "program/dwarf_types.h"
#include "program/function_locals.h"

namespace cycleprof {
namespace {

using Kind = Parameter::Kind;

Kind kind_of(Dwarf_Die type) {
    if (dwarf_peel_type(&type, &type) != 0) return Kind::other;
    switch (tag_of(type)) {
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type:
        case DW_TAG_rvalue_reference_type: return Kind::pointer;
        case DW_TAG_enumeration_type: return Kind::signed_integer;
        case DW_TAG_base_type: break;
        default: return Kind::other;
    }
    switch (number_of(type, DW_AT_encoding).value_or(0)) {
        case DW_ATE_signed:
        case DW_ATE_signed_char: return Kind::signed_integer;
        case DW_ATE_unsigned:
        case DW_ATE_unsigned_char:
        case DW_ATE_UTF: return Kind::unsigned_integer;
        case DW_ATE_boolean: return Kind::boolean;
        case DW_ATE_float: return Kind::real;
        default: return Kind::other;
    }
}

}  // namespace

std::optional<std::string> Parameter::text_of(u64 contents, const Isa& isa) const {
    if (size == 0 || size > (kind == Kind::real ? 8 : isa.pointer_size)) return std::nullopt;
    const auto bits = static_cast<unsigned>(size * 8);
    switch (kind) {
        case Kind::signed_integer: return std::to_string(sign_extend(contents, bits));
        case Kind::unsigned_integer: return std::to_string(low_bits(contents, bits));
        case Kind::boolean: return low_bits(contents, bits) != 0 ? "true" : "false";
        case Kind::pointer: return fmt::format("{:#x}", low_bits(contents, bits));
        case Kind::real:
            if (size == 8) return fmt::format("{}", std::bit_cast<double>(contents));
            if (size != 4) break;
            return fmt::format(
                "{}", std::bit_cast<float>(static_cast<u32>(isa.single_in_memory(contents))));
        case Kind::other: break;
    }
    return std::nullopt;
}

std::optional<std::vector<Parameter>> parameters_at(const Program& program, Address entry) {
    const Scope* function = program.function_scope(entry);
    if (function == nullptr) return std::nullopt;
    const FunctionLocals all(*function);
    std::vector<LocalLocation> locals = all.moving_at(entry);
    locals.insert(locals.end(), all.fixed().begin(), all.fixed().end());
    std::vector<Parameter> parameters;
    for (const Dwarf_Die& variable : function->variables) {
        const std::optional<Dwarf_Die> type = type_of(variable);
        if (tag_of(variable) != DW_TAG_formal_parameter || !type) continue;
        Parameter parameter{name_of(variable), kind_of(*type), size_of(*type)};
        if (parameter.kind == Kind::pointer) parameter.size = program.elf().isa()->pointer_size;
        if (parameter.name.empty()) parameter.name = fmt::format("arg{}", parameters.size() + 1);
        for (const LocalLocation& local : locals) {
            const bool is_piece = local.piece_offset != 0 || local.size < size_of(*type);
            if (key_of(local.variable) != key_of(variable) || is_piece) continue;
            if (local.kind == LocalLocation::Kind::in_register) parameter.in_register = local.base;
            if (local.kind == LocalLocation::Kind::from_cfa) parameter.from_cfa = local.offset;
        }
        parameters.push_back(parameter);
    }
    return parameters;
}

}  // namespace cycleprof
