// 32-bit Arm and Thumb. Floating-point registers are followed for their dependences only.
#include "isa/arm.h"

#include <elf.h>

#include <algorithm>

#include "isa/assembly.h"
#include "isa/system_calls.h"

namespace cycleprof {
namespace {

using Operands = std::span<const std::string_view>;

constexpr Register stack_pointer = 13;
constexpr Register link_register = 14;
constexpr Register program_counter = 15;

Register register_in(std::string_view text) {
    if (text.starts_with('-')) text.remove_prefix(1);
    if (text.ends_with('!')) text.remove_suffix(1);
    constexpr auto aliases =
        std::to_array<std::string_view>({"sb", "sl", "fp", "ip", "sp", "lr", "pc"});
    if (const auto* alias = std::ranges::find(aliases, text); alias != aliases.end())
        return static_cast<Register>(9 + (alias - aliases.begin()));
    const std::optional<u8> number = register_number(text, 32);
    if (!number) return no_register;
    switch (text[0]) {
        case 'r': return *number;
        case 's': return first_float_register + *number / 2;
        case 'd': return first_float_register + *number;
        case 'q': return first_float_register + *number * 2 % 32;
        default: return no_register;
    }
}

u8 width_of(std::string_view name) {
    if (register_in(name) < first_float_register) return 4;
    return name.starts_with('q') ? 16 : name.starts_with('d') ? 8 : 4;
}

/// A mnemonic in its parts: "addseq.w", "vmla.f32".
struct Name {
    std::string_view stem;
    std::string_view type;
    bool is_conditional = false;
};

Name name_in(std::string_view mnemonic) {
    const size_t dot = std::min(mnemonic.find('.'), mnemonic.size());
    Name name{mnemonic.substr(0, dot), mnemonic.substr(dot)};
    const bool only_looks_so = is_one_of(
        name.stem, {"teq",    "svc",  "mls",  "movs",  "muls",  "lsls",   "adcs",   "sbcs",
                    "rscs",   "bics", "vmls", "vnmls", "smmls", "smlals", "umlals", "smulls",
                    "umulls", "vceq", "vcge", "vcgt",  "vcle",  "vclt",   "vcls",   "hlt"});
    if (name.stem.size() > 2 && !only_looks_so &&
        is_one_of(name.stem.substr(name.stem.size() - 2),
                  {"eq", "ne", "hs", "lo", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge",
                   "lt", "gt", "le"})) {
        name.stem.remove_suffix(2);
        name.is_conditional = true;
    }
    return name;
}

void add_sources(StaticOp& op, Operands operands) {
    for (const std::string_view operand : operands) {
        const bool is_group = operand.find_first_of("[{") == 0;
        for (const std::string_view part :
             is_group ? inner_operands(operand) : std::vector{operand})
            if (const Register name = register_in(part); name != program_counter)
                op.add_source(name);
    }
}

bool describe_branch(const Name& name, Operands operands, Decoded& decoded) {
    StaticOp& op = decoded.op;
    if (is_one_of(name.stem, {"bl", "blx"})) {
        op.flow = Flow::call;
        op.add_result(link_register);
        op.shown = Shown::result;
    } else if (is_one_of(name.stem, {"cbz", "cbnz"}) || (name.stem == "b" && name.is_conditional)) {
        op.flow = Flow::branch;
    } else if (is_one_of(name.stem, {"b", "bx", "tbb", "tbh"})) {
        op.flow = operands[0] == "lr" ? Flow::ret : Flow::jump;
    } else {
        return false;
    }
    op.op_class = op.flow == Flow::branch ? OpClass::branch : OpClass::jump;
    add_sources(op, operands);
    if (name.stem.starts_with("tb")) {
        op.access = Access::load;
        op.access_size = name.stem == "tbb" ? 1 : 2;
    } else if (const auto target = parse_immediate(operands.back())) {
        decoded.target = Address{static_cast<u64>(*target)};
    }
    return true;
}

/// Those with a list of registers.
void describe_multiple(const Name& name, Operands operands, Decoded& decoded) {
    StaticOp& op = decoded.op;
    const auto list = std::ranges::find_if(operands, [](auto it) { return it.starts_with('{'); });
    const std::string_view base = operands.size() == 1       ? "sp!"
                                  : list == operands.begin() ? operands[1]
                                                             : operands[0];
    const Register address =
        register_in(base.starts_with('[') ? base.substr(1, base.find_first_of(":],") - 1) : base);
    op.add_source(address);
    if (base.ends_with('!') || operands.size() > 2) decoded.updated_base = address;
    const auto element_bits =
        parse_immediate(name.type.substr(std::min<size_t>(1, name.type.size())));
    for (const std::string_view member : inner_operands(list->substr(0, list->rfind('}')))) {
        decoded.data.push_back(register_in(member));
        const bool is_lane = member.find('[') != std::string_view::npos;
        op.access_size += is_lane ? element_bits.value_or(8) / 8 : width_of(member);
    }
    if (op.access == Access::load && !decoded.data.empty() &&
        decoded.data.back() == program_counter)
        op.flow = address == stack_pointer || address == 11 ? Flow::ret : Flow::jump;
}

void describe_single(std::string_view stem, Operands operands, Decoded& decoded) {
    StaticOp& op = decoded.op;
    if (starts_with_one_of(stem, {"strex", "stlex"})) {
        op.add_result(register_in(operands[0]));
        operands = operands.subspan(1);
    }
    const auto place = std::ranges::find_if(operands, [](auto it) { return it.starts_with('['); });
    for (const std::string_view data : std::span(operands.begin(), place)) {
        decoded.data.push_back(register_in(data));
        op.access_size += stem.ends_with('b') ? 1 : stem.ends_with('h') ? 2 : width_of(data);
    }
    const std::vector<std::string_view> parts =
        place == operands.end() ? std::vector<std::string_view>{} : inner_operands(*place);
    if (parts.empty() || decoded.data.empty()) return;
    add_sources(op, std::span(place, operands.end()));
    const Register base = register_in(parts[0]);
    if (place->ends_with('!') || place + 1 != operands.end()) decoded.updated_base = base;
    const auto offset = parts.size() == 1 ? 0 : parse_immediate(parts[1]);
    if (offset && base != program_counter)
        op.formula = {
            .immediate = *offset, .operation = Operation::address, .bits = 32, .left = base};
    if (op.access == Access::load && decoded.data[0] == program_counter)
        op.flow = base == stack_pointer ? Flow::ret : Flow::jump;
}

u8 flops_of(const Name& name, std::string_view result) {
    if (!name.type.starts_with(".f")) return 0;
    const bool is_double = is_one_of(name.stem, {"vmla", "vmls", "vnmla", "vnmls", "vfma", "vfms",
                                                 "vfnma", "vfnms", "vrecps", "vrsqrts"});
    const bool is_single =
        is_one_of(name.stem, {"vadd", "vpadd", "vsub", "vabd", "vmul", "vnmul", "vdiv", "vsqrt"});
    const i64 bits = std::max<i64>(parse_immediate(name.type.substr(2)).value_or(32), 16);
    const i64 elements = result.starts_with('s') ? 1 : i64{width_of(result)} * 8 / bits;
    return static_cast<u8>((is_double ? 2 : is_single ? 1 : 0) * elements);
}

Operation operation_of(std::string_view stem) {
    using enum Operation;
    constexpr auto operations =
        std::to_array<std::pair<std::string_view, Operation>>({{"add", add},
                                                               {"mov", add},
                                                               {"sub", subtract},
                                                               {"rsb", subtract_from},
                                                               {"mul", multiply},
                                                               {"and", bit_and},
                                                               {"orr", bit_or},
                                                               {"eor", bit_xor},
                                                               {"bic", and_not},
                                                               {"orn", or_not},
                                                               {"mvn", or_not},
                                                               {"lsl", shift_left},
                                                               {"lsr", shift_right},
                                                               {"asr", shift_right_signed}});
    for (const auto& [name, operation] : operations)
        if (stem.starts_with(name) && is_one_of(stem.substr(3), {"", "s", "w"})) return operation;
    return none;
}

Formula formula_of(std::string_view stem, Operands operands) {
    Formula formula{.operation = operation_of(stem), .bits = 32};
    const bool has_modifier =
        operands.back().find(' ') != std::string_view::npos || operands.back() == "rrx";
    if (has_modifier && !read_modifier(operands.back(), formula)) return {};
    if (has_modifier) operands = operands.first(operands.size() - 1);
    if (operands.size() < 2 || operands.size() > 3) return {};
    const std::optional<i64> immediate = parse_immediate(operands.back());
    // With two operands the first is a source too.
    if (!starts_with_one_of(stem, {"mov", "mvn"}))
        formula.left = register_in(operands[operands.size() - 2]);
    formula.right = register_in(operands.back());
    formula.immediate = immediate.value_or(0);
    const bool is_shift = formula.operation >= Operation::shift_left;
    if (formula.left == program_counter || formula.right == program_counter ||
        (!immediate && (is_shift || formula.right == no_register)) ||
        (is_shift && *immediate >= 32) || (operands.size() == 3 && formula.left == no_register))
        return {};
    if (stem.starts_with("mov") && !has_modifier) std::swap(formula.left, formula.right);
    return formula;
}

void describe_computation(const Name& name, Operands operands, Decoded& decoded) {
    StaticOp& op = decoded.op;
    const std::string_view stem = name.stem;
    const bool compares = is_one_of(stem, {"cmp", "cmn", "tst", "teq", "vcmp", "vcmpe"});
    const bool is_vector = stem.starts_with('v');
    const bool sets_flags =
        compares || operands[0].starts_with("apsr") ||
        (!is_vector && stem.ends_with('s') && !stem.ends_with("mls") && stem != "mrs");
    const bool has_two_results =
        operands.size() > 2 &&
        (starts_with_one_of(stem, {"umull", "smull", "umlal", "smlal", "umaal"}) ||
         (stem == "vmov" && register_in(operands[1]) < 16 && register_in(operands[0]) < 16));
    // A coprocessor's register is read into the third operand.
    const size_t first = stem == "mrc" && operands.size() > 2 ? 2 : 0;
    const Register result = compares ? no_register : register_in(operands[first]);
    op.op_class = is_vector ? OpClass::float_add : OpClass::integer;
    op.flops = flops_of(name, operands[0]);
    if (result == program_counter) {
        op.flow = stem == "mov" && operands.back() == "lr" ? Flow::ret : Flow::jump;
    } else {
        op.add_result(result);
    }
    if (has_two_results) op.add_result(register_in(operands[1]));
    if (sets_flags) op.add_result(flags_register);
    if (result < program_counter && !has_two_results) {
        op.shown = sets_flags ? Shown::nothing : Shown::result;
        op.formula = formula_of(stem, operands);
    }
    const bool reads_result =
        compares || op.formula.left == result ||
        starts_with_one_of(stem, {"movt", "bf", "umlal", "smlal", "vml", "vnml", "vfm", "vfnm"});
    add_sources(op, operands.subspan(reads_result ? 0 : has_two_results ? 2 : 1));
    if (starts_with_one_of(stem, {"adc", "sbc", "rsc", "vmrs"})) op.add_source(flags_register);
}

std::optional<Decoded> describe(std::string_view code, Address pc, bool is_thumb) {
    const auto assembly = disassemble(is_thumb ? Dialect::thumb : Dialect::a32, code, pc);
    if (!assembly) return std::nullopt;
    const Name name = name_in(assembly->mnemonic);
    const std::vector<std::string_view> operands = split_operands(assembly->operands);
    Decoded decoded;
    StaticOp& op = decoded.op;
    op.set_mnemonic(assembly->mnemonic);
    op.length = assembly->length;
    // An earlier `it` can make any Thumb instruction conditional.
    decoded.is_conditional = name.is_conditional || is_thumb;
    if (name.is_conditional) op.add_source(flags_register);
    if (name.stem == "svc") {
        op.flow = Flow::system_call;
        op.op_class = OpClass::system;
        op.clobbered = 1;
    }
    if (operands.empty() || op.flow != Flow::next || describe_branch(name, operands, decoded))
        return decoded;
    const bool loads = starts_with_one_of(name.stem, {"ld", "vld", "pop", "vpop"});
    if (loads || starts_with_one_of(name.stem, {"st", "vst", "push", "vpush"})) {
        op.access = loads ? Access::load : Access::store;
        op.op_class = loads ? OpClass::load : OpClass::store;
        if (assembly->operands.find('{') != std::string::npos) {
            describe_multiple(name, operands, decoded);
        } else {
            describe_single(name.stem, operands, decoded);
        }
    } else {
        describe_computation(name, operands, decoded);
    }
    return decoded;
}

constexpr std::array<Register, 15> in_gdbs_order{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

/// GDB's default has the registers of a long-gone floating-point unit before the status register.
size_t gdb_register_size(u64 number, u8 /*pointer_size*/) {
    return number >= 16 && number < 24 ? 12 : 4;
}

}  // namespace

constexpr Isa arm{.name = "arm",
                  .elf_machine = EM_ARM,
                  .pointer_size = 4,
                  .stack_pointer = stack_pointer,
                  .frame_pointer = 11,
                  .return_value = 0,
                  .arguments = {0, 1, 2, 3, no_register, no_register},
                  .system_call_number = 7,
                  .system_calls = linux_calls::arm,
                  .gdb = {.architecture = "arm",
                          .count = 26,
                          .pc = program_counter,
                          .zero = no_register,
                          .traps_before_access = true,
                          .size_of = gdb_register_size,
                          .integers = in_gdbs_order,
                          .thumb_status = 25},
                  .describe = describe,
                  .system_arguments = std::array<Register, 6>{0, 1, 2, 3, 4, 5}};

}  // namespace cycleprof
