#include "isa/aarch64.h"

#include <elf.h>

#include <algorithm>

#include "isa/assembly.h"
#include "isa/system_calls.h"

namespace cycleprof {
namespace {

using Operands = std::span<const std::string_view>;

constexpr Register link_register = 30;
constexpr Register stack_pointer = 31;
constexpr std::string_view float_widths = "bhsdq";

Register register_in(std::string_view text) {
    if (text == "sp" || text == "wsp") return stack_pointer;
    const std::optional<u8> number = register_number(text, 32);
    if (!number) return no_register;
    if (text[0] == 'x' || text[0] == 'w') return *number;
    return text.find_first_of("bhsdqv") == 0 ? first_float_register + *number : no_register;
}

u8 width_of(std::string_view name) {
    const size_t width = float_widths.find(name[0]);
    if (width != std::string_view::npos && name != "sp") return static_cast<u8>(1U << width);
    return name[0] == 'w' ? 4 : 8;
}

struct Shape {
    u8 elements = 1;
    u8 element_size = 0;
};

/// Of "v0.4s", "v0.s" or a scalar.
Shape shape_of(std::string_view name) {
    const size_t dot = name.find('.');
    const size_t letter = name.find_first_of(float_widths, dot);
    if (letter == std::string_view::npos) return {1, width_of(name)};
    return {static_cast<u8>(parse_immediate(name.substr(dot + 1, letter - dot - 1)).value_or(1)),
            width_of(name.substr(letter))};
}

void add_sources(StaticOp& op, Operands operands) {
    for (const std::string_view operand : operands) {
        if (operand.find_first_of("[{") != 0) op.add_source(register_in(operand));
        for (const std::string_view inner : operand.find_first_of("[{") == 0
                                                ? inner_operands(operand)
                                                : std::vector<std::string_view>{})
            op.add_source(register_in(inner));
    }
}

bool describe_flow(std::string_view name, Operands operands, Decoded& decoded) {
    StaticOp& op = decoded.op;
    op.flow = starts_with_one_of(name, {"b.", "cbz", "cbnz", "tbz", "tbnz"}) ? Flow::branch
              : name == "bl" || name.starts_with("blr")                      ? Flow::call
              : name.starts_with("ret")                                      ? Flow::ret
              : is_one_of(name, {"b", "br"})                                 ? Flow::jump
              : name == "svc"                                                ? Flow::system_call
                                                                             : Flow::next;
    if (op.flow == Flow::next) return false;
    if (op.flow == Flow::system_call) {
        op.op_class = OpClass::system;
        op.clobbered = 1;
        return true;
    }
    op.op_class = op.flow == Flow::branch ? OpClass::branch : OpClass::jump;
    add_sources(op, operands);
    if (name.starts_with("b.")) op.add_source(flags_register);
    if (op.flow == Flow::ret && operands.empty()) op.add_source(link_register);
    if (const auto target = operands.empty() ? std::nullopt : parse_immediate(operands.back()))
        decoded.target = Address{static_cast<u64>(*target)};
    if (op.flow == Flow::call) {
        op.add_result(link_register);
        op.shown = Shown::result;
    }
    return true;
}

void describe_address(Operands rest, Decoded& decoded) {
    const std::vector<std::string_view> parts = inner_operands(rest[0]);
    if (!rest[0].starts_with('[') || parts.empty()) return;
    const Register base = register_in(parts[0]);
    add_sources(decoded.op, rest);
    if (rest[0].ends_with('!') || rest.size() > 1) decoded.updated_base = base;
    if (const auto offset = parts.size() == 1 ? 0 : parse_immediate(parts[1]))
        decoded.op.formula = {.immediate = *offset, .operation = Operation::address, .left = base};
}

/// The structure loads and stores, whose registers' values we do not follow.
void describe_structure(std::string_view name, std::string_view list, StaticOp& op) {
    for (const std::string_view member : inner_operands(list)) {
        const Shape shape = shape_of(member);
        op.access_size += (name.ends_with('r') ? 1 : shape.elements) * shape.element_size;
        if (op.access == Access::load) op.add_result(register_in(member));
        if (op.access == Access::store) op.add_source(register_in(member));
    }
    for (size_t slot = 0; slot < op.result_count; ++slot)
        op.clobbered |= u64{1} << op.results[slot] % 64;
}

void describe_access(std::string_view name, Operands operands, Decoded& decoded) {
    StaticOp& op = decoded.op;
    op.access = name.starts_with("ld") ? Access::load : Access::store;
    op.op_class = op.access == Access::load ? OpClass::load : OpClass::store;
    op.clears_upper_halves = true;
    if (op.access == Access::store && name.find('x') != std::string_view::npos) {
        op.add_result(register_in(operands[0]));
        operands = operands.subspan(1);
    }
    const size_t count = name.ends_with('p') || name == "ldpsw" ? 2 : 1;
    if (operands.size() <= count) return;
    describe_address(operands.subspan(count), decoded);
    if (operands[0].starts_with('{')) return describe_structure(name, operands[0], op);
    op.loads_signed = name.ends_with("sw");
    const u8 size = name.ends_with('b')   ? 1
                    : name.ends_with('h') ? 2
                    : op.loads_signed     ? 4
                                          : width_of(operands[0]);
    op.access_size = static_cast<u8>(size * count);
    for (const std::string_view data : operands.first(count))
        decoded.data.push_back(register_in(data));
}

u8 flops_of(std::string_view name, std::string_view result) {
    const bool is_fused = is_one_of(
        name, {"fmadd", "fmsub", "fnmadd", "fnmsub", "fmla", "fmls", "frecps", "frsqrts"});
    const bool is_single = is_one_of(
        name, {"fadd", "faddp", "fsub", "fabd", "fmul", "fmulx", "fnmul", "fdiv", "fsqrt"});
    return static_cast<u8>((is_fused ? 2 : is_single ? 1 : 0) * shape_of(result).elements);
}

Formula formula_of(std::string_view name, Operands operands) {
    using enum Operation;
    Formula formula{.bits = static_cast<u8>(width_of(operands[0]) * 8)};
    const bool has_left = !is_one_of(name, {"negs", "mov", "movz", "adr", "adrp"});
    const size_t right = has_left ? 2 : 1;
    if (operands.size() <= right ||
        (operands.size() > right + 1 && !read_modifier(operands[right + 1], formula)))
        return {};
    formula.operation = is_one_of(name, {"add", "adds", "mov", "movz", "adr", "adrp"}) ? add
                        : is_one_of(name, {"sub", "subs", "negs"})                     ? subtract
                        : is_one_of(name, {"and", "ands"})                             ? bit_and
                        : name == "bics"                                               ? and_not
                                                                                       : none;
    if (has_left) formula.left = register_in(operands[1]);
    formula.right = register_in(operands[right]);
    formula.immediate = parse_immediate(operands[right]).value_or(0);
    // A move is an addition of 0, which reveals its source.
    if (name == "mov") std::swap(formula.left, formula.right);
    return formula.left < first_float_register || formula.left == no_register ? formula : Formula{};
}

void describe_computation(std::string_view name, Operands operands, StaticOp& op) {
    const bool compares = is_one_of(name, {"cmp", "cmn", "tst", "ccmp", "ccmn"}) ||
                          starts_with_one_of(name, {"fcmp", "fccmp"});
    const bool sets_flags = compares || is_one_of(name, {"adds", "subs", "ands", "bics", "negs",
                                                         "adcs", "sbcs", "ngcs"});
    const Register result = compares ? no_register : register_in(operands[0]);
    const bool is_float = result != no_register && result >= first_float_register;
    op.op_class = is_float || name.starts_with('f') ? OpClass::float_add : OpClass::integer;
    op.flops = flops_of(name, operands[0]);
    op.add_result(result);
    if (is_float) op.add_result(result - first_float_register + first_upper_half);
    if (sets_flags) op.add_result(flags_register);
    if (result != no_register && !sets_flags)
        op.shown = is_float ? Shown::both_halves : Shown::result;
    if (result != no_register && !is_float) op.formula = formula_of(name, operands);

    const bool accumulates = starts_with_one_of(name, {"movk", "bf", "fmla", "fmls", "mla", "mls",
                                                       "bi", "bsl", "ins"}) &&
                             !name.starts_with("bic");
    const bool writes_lane = operands[0].ends_with(']');
    add_sources(op, operands.subspan(compares || accumulates || writes_lane ? 0 : 1));
    if (starts_with_one_of(name, {"cs", "cin", "cneg", "cc", "fcsel", "fcc", "adc", "sbc", "ngc"}))
        op.add_source(flags_register);
}

/// The atomics of Armv8.1, which Capstone 4 lacks.
std::optional<Decoded> describe_atomic(u32 word) {
    const bool compares = (word & 0x3fa07c00) == 0x08a07c00;
    if (!compares && (word & 0x3f200c00) != 0x38200000) return std::nullopt;
    const auto field = [&](unsigned low) { return static_cast<Register>(word >> low & 31); };
    const bool only_loads = !compares && (word & 0xf000) == 0xc000;
    Decoded decoded;
    StaticOp& op = decoded.op;
    op.length = 4;
    op.access = only_loads ? Access::load : Access::atomic;
    op.op_class = OpClass::load;
    op.access_size = static_cast<u8>(1U << (word >> 30));
    op.add_source(field(5));
    const Register result = field(compares ? 16 : 0);
    decoded.data = {result == 31 ? no_register : result};
    return decoded;
}

/// Of SVE we know only which registers an instruction may write, and which may count FLOPs.
std::optional<Decoded> describe_scalable(u32 word) {
    if ((word >> 25 & 0xf) != 2) return std::nullopt;
    Decoded decoded;
    StaticOp& op = decoded.op;
    op.length = 4;
    const auto result = static_cast<Register>(word & 31);
    const bool counts = (word & 0xff20e000) == 0x0420e000;
    const bool adds_length = (word & 0xff20f000) == 0x04205000;
    const bool gives_integer = counts || adds_length || (word & 0xff3e0000) == 0x252c0000 ||
                               (word & 0xff3c8000) == 0x25288000 ||
                               (word & 0xff3fc000) == 0x25208000 ||
                               (word & 0xff2ee000) == 0x0520a000;
    if (word >> 31 != 0) {
        op.access = word >> 29 == 7 ? Access::store : Access::load;
        op.add_source(static_cast<Register>(word >> 5 & 31));
    }
    if (gives_integer && (result != stack_pointer || adds_length)) {
        op.add_result(result);
        op.shown = Shown::result;
    } else if (op.access != Access::store) {
        op.clobbered = u64{1} << (first_float_register + result);
    }
    op.flops_vary = word >> 25 == 0x32;
    return decoded;
}

std::optional<Decoded> describe(std::string_view code, Address pc, bool /*is_thumb*/) {
    u32 word = 0;
    if (code.copy(reinterpret_cast<char*>(&word), sizeof word) != sizeof word) return std::nullopt;
    if (auto special = describe_atomic(word)) return special;
    if (auto special = describe_scalable(word)) return special;
    const std::optional<Assembly> assembly = disassemble(Dialect::a64, code, pc);
    if (!assembly) return std::nullopt;
    const std::string_view name = assembly->mnemonic;
    const std::vector<std::string_view> operands = split_operands(assembly->operands);
    Decoded decoded;
    StaticOp& op = decoded.op;
    op.set_mnemonic(name);
    op.length = 4;
    if (describe_flow(name, operands, decoded) || operands.empty()) return decoded;
    if (starts_with_one_of(name, {"ld", "st"})) {
        describe_access(name, operands, decoded);
    } else if (is_one_of(name, {"dc", "ic", "prfm", "prfum", "msr", "sys"})) {
        add_sources(op, operands);
    } else {
        describe_computation(name, operands, op);
    }
    return decoded;
}

size_t gdb_register_size(u64 number, u8 /*pointer_size*/) {
    return number <= 32 ? 8 : number == 33 ? 4 : 16;
}

}  // namespace

constexpr Isa aarch64{.name = "aarch64",
                      .elf_machine = EM_AARCH64,
                      .pointer_size = 8,
                      .stack_pointer = stack_pointer,
                      .frame_pointer = 29,
                      .return_value = 0,
                      .arguments = {0, 1, 2, 3, 4, 5},
                      .system_call_number = 8,
                      .system_calls = linux_calls::generic,
                      .gdb = {.architecture = "aarch64",
                              .count = 66,
                              .pc = 32,
                              .zero = no_register,
                              .first_float = 34,
                              .float_count = 32,
                              .traps_before_access = true,
                              .size_of = gdb_register_size},
                      .describe = describe};

}  // namespace cycleprof
