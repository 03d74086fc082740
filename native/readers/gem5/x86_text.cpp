// gem5's x86 micro-ops are printed with their true operands, temporaries included.
#include <algorithm>
#include <cctype>
#include <span>
#include <string>

#include "base/text.h"
#include "isa/assembly.h"
#include "readers/gem5/op_text.h"

namespace cycleprof::gem5 {
namespace {

using Operands = std::span<const std::string_view>;

struct Operand {
    Register name = no_register;
    u8 size = 0;  ///< 0 if it is no register. The register t0 has a size, and is always 0.
    bool is_high_byte = false;
};

Operand float_operand(std::string_view text) {
    const auto number_after = [&](size_t start) {
        return parse_integer<u8>(text.substr(start, text.find('_') - start)).value_or(0) % 16;
    };
    if (text.starts_with("%ufp"))
        return {static_cast<Register>(first_temporary + 32 + number_after(4)), 8};
    if (!text.starts_with("%xmm")) return {static_cast<Register>(first_temporary + 48), 8};
    const Register first = text.ends_with("high") ? first_upper_half : first_float_register;
    return {static_cast<Register>(first + number_after(4)), 8};
}

Operand operand_in(std::string_view text) {
    if (text.size() < 2) return {};
    if (text[0] == '%') return float_operand(text);
    if ((text[0] == 't' || text[0] == 'r') &&
        std::isdigit(static_cast<unsigned char>(text[1])) != 0) {
        const size_t width = std::string_view("bwd").find(text.back());
        if (width != std::string_view::npos) text.remove_suffix(1);
        const u8 number = register_number(text, 32).value_or(0);
        const Register name = text[0] == 'r' ? number
                              : number == 0  ? no_register
                                             : first_temporary + number;
        return {name, static_cast<u8>(width == std::string_view::npos ? 8 : 1U << width)};
    }
    constexpr auto names =
        std::to_array<std::string_view>({"ax", "dx", "cx", "bx", "si", "di", "bp", "sp"});
    for (size_t number = 0; number < names.size(); ++number) {
        const auto name = static_cast<Register>(number);
        const std::string_view stem = number < 4 ? names[number].substr(0, 1) : names[number];
        if (text == names[number]) return {name, 2};
        if (text.substr(1) == names[number]) return {name, static_cast<u8>(text[0] == 'e' ? 4 : 8)};
        if (text.substr(0, text.size() - 1) == stem && (text.back() == 'l' || text.back() == 'h'))
            return {name, 1, text.back() == 'h'};
    }
    return {};
}

/// Adds the registers of "SS:[8*rax + rdx + 0x8]", and gives the address if one of them makes it.
Formula read_address(std::string_view text, StaticOp& op) {
    const size_t start = text.find('[') + 1;
    Formula address{.operation = Operation::address};
    bool is_simple = start != 0 && !starts_with_one_of(text, {"FS", "GS"});
    for (std::string_view term : split(text.substr(start, text.find(']') - start), '+')) {
        term = trim(term);
        const Operand operand = operand_in(term.substr(term.find('*') + 1));
        op.add_source(operand.name);
        if (operand.size == 0) address.immediate = parse_immediate(term).value_or(0);
        if (operand.name == no_register) continue;
        is_simple &= address.left == no_register && operand.size == 8 &&
                     term.find('*') == std::string_view::npos;
        address.left = operand.name;
    }
    return is_simple ? address : Formula{};
}

u8 float_access_size(std::string_view instruction) {
    const std::string_view name = instruction.substr(0, instruction.find('_'));
    return (name.ends_with("SS") && !name.starts_with("CVTSD")) || name.starts_with("CVTSS") ||
                   name == "MOVD"
               ? 4
               : 8;
}

void describe_access(std::string_view instruction, std::string_view name, Operands operands,
                     StaticOp& op) {
    const Operand data = operand_in(operands[0]);
    const bool is_float = name.find("fp") != std::string_view::npos;
    op.access = name.starts_with("ld") ? Access::load : Access::store;
    op.op_class = op.access == Access::load ? OpClass::load : OpClass::store;
    op.access_size = is_float ? float_access_size(instruction) : data.size;
    // The x87 forms convert their data, and the split forms have two registers.
    const bool is_plain =
        !data.is_high_byte &&
        is_one_of(name, {"ld", "ldst", "ldstl", "ldis", "ldfp", "st", "stul", "stis", "stfp"});
    if (op.access == Access::store) {
        op.add_source(data.name);
        if (is_plain) op.shown = Shown::stored_data;
    } else {
        op.add_result(data.name);
        if (is_plain && data.name != no_register) op.shown = Shown::result;
        if (name.starts_with("ldsplit")) op.clobbered = 0xffff;
    }
    op.formula = read_address(operands.back(), op);
}

Operation operation_of(std::string_view name) {
    using enum Operation;
    if (name.ends_with('i')) name.remove_suffix(1);
    constexpr auto operations =
        std::to_array<std::pair<std::string_view, Operation>>({{"add", add},
                                                               {"sub", subtract},
                                                               {"and", bit_and},
                                                               {"or", bit_or},
                                                               {"xor", bit_xor},
                                                               {"sll", shift_left},
                                                               {"srl", shift_right},
                                                               {"sra", shift_right_signed}});
    const auto* found =
        std::ranges::find(operations, name, [](const auto& it) { return it.first; });
    return found == operations.end() ? none : found->second;
}

Formula formula_of(std::string_view instruction, std::string_view name, Operands operands) {
    const Operand result = operand_in(operands[0]);
    const Operand right = operand_in(operands.back());
    Formula formula{.immediate = parse_immediate(operands.back()).value_or(0),
                    .bits = static_cast<u8>(std::max<u8>(result.size, 1) * 8)};
    if (std::ranges::any_of(operands, [](auto it) { return operand_in(it).is_high_byte; }))
        return {};
    if (name == "limm" || (name == "mov" && instruction.starts_with("MOV_R_R"))) {
        formula.operation = Operation::add;
        formula.left = right.name;
    } else if (operands.size() == 3) {
        formula.operation = operation_of(name);
        formula.left = operand_in(operands[1]).name;
        formula.right = right.name;
    }
    if (formula.operation == Operation::subtract && formula.right == no_register) {
        formula.operation = Operation::add;
        formula.immediate = static_cast<i64>(0 - static_cast<u64>(formula.immediate));
    }
    // Clearing a register with itself needs no value.
    const bool clears =
        formula.left == formula.right && formula.left != no_register &&
        (formula.operation == Operation::bit_xor || formula.operation == Operation::subtract);
    return clears ? Formula{.operation = Operation::add, .bits = formula.bits} : formula;
}

u8 flops_of(std::string_view instruction, std::string_view name) {
    if (is_one_of(name, {"addfp", "subfp", "mulfp", "divfp", "sqrtfp"})) return 1;
    if (!is_one_of(name, {"maddf", "msubf", "mmulf", "mdivf", "msqrt"})) return 0;
    return instruction.substr(0, instruction.find('_')).ends_with("PS") ? 2 : 1;
}

void describe_computation(std::string_view instruction, std::string_view name, Operands operands,
                          StaticOp& op) {
    constexpr Register product = first_temporary + 49;
    const bool only_reads = is_one_of(name, {"mul1s", "mul1u", "div1", "compfp", "mcmpf2rf"}) ||
                            starts_with_one_of(name, {"wruflags", "wrflags", "chks"});
    const bool moves_stack =
        starts_with_one_of(instruction, {"PUSH", "POP", "CALL", "RET", "LEAVE"});
    // The value that Exec prints for these is the flags, if they set them. The text does not say.
    const bool may_set_flags =
        !moves_stack &&
        (operation_of(name) != Operation::none ||
         starts_with_one_of(name, {"adc", "sbb", "ro", "rc", "sld", "srd", "div2", "ruflag"}) ||
         (name.ends_with("exti") && !instruction.starts_with("MOV") &&
          !instruction.starts_with("CDQE")));
    const Operand result = operand_in(operands[0]);
    op.flops = flops_of(instruction, name);
    if (!only_reads) op.add_result(result.name);
    if (only_reads && starts_with_one_of(name, {"mul", "div"})) op.add_result(product);
    if (name.starts_with("div2")) op.add_result(product);
    if (may_set_flags || only_reads) op.add_result(flags_register);
    if (starts_with_one_of(name, {"mule", "div2", "divq", "divr"})) op.add_source(product);
    if (starts_with_one_of(name, {"adc", "sbb"}) ||
        starts_with_one_of(instruction, {"CMOV", "SET"}))
        op.add_source(flags_register);
    if (name == "lea") read_address(operands.back(), op);
    // A move names its result as a source too, for the bytes that a narrow one keeps.
    const bool replaces = name == "mov" && result.size >= 4 && instruction.starts_with("MOV");
    if (name != "rdip")
        for (const std::string_view operand : operands.subspan(only_reads ? 0
                                                               : replaces ? operands.size() - 1
                                                                          : 1))
            op.add_source(operand_in(operand).name);
    if (only_reads || result.name == no_register) return;
    op.shown = may_set_flags ? Shown::nothing : Shown::result;
    op.formula = formula_of(instruction, name, operands);
}

Flow flow_of(std::string_view instruction) {
    if (instruction.starts_with("CALL")) return Flow::call;
    if (instruction.starts_with("RET")) return Flow::ret;
    return instruction.starts_with("JMP") ? Flow::jump : Flow::branch;
}

}  // namespace

bool describe_x86(std::string_view text, bool is_first, StaticOp& op) {
    const size_t colon = text.find(" : ");
    const bool is_named_fence = text.ends_with(".mfence") || text.ends_with(".serialize");
    if (colon == std::string_view::npos && !is_named_fence && text != "NOP") return false;
    const std::string_view instruction = text.substr(0, colon);
    const std::string_view micro_op =
        colon == std::string_view::npos ? text.substr(text.find('.') + 1) : text.substr(colon + 3);
    const std::string_view name = micro_op.substr(0, micro_op.find(' '));
    const std::vector<std::string_view> operands = split_operands(micro_op.substr(name.size()));

    std::string shown_name(is_first ? instruction.substr(0, instruction.find('_')) : name);
    for (char& letter : shown_name)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    op.set_mnemonic(shown_name);
    op.has_registers = true;
    op.op_class = OpClass::integer;
    if (name.starts_with("wrip") || name == "br") {
        op.flow = name == "br" ? Flow::next : flow_of(instruction);
        for (const std::string_view operand : operands) op.add_source(operand_in(operand).name);
        if (op.flow == Flow::branch || name == "br") op.add_source(flags_register);
    } else if (operands.size() >= 2 && starts_with_one_of(name, {"ld", "st"})) {
        describe_access(instruction, name, operands, op);
    } else if (!operands.empty() &&
               !is_one_of(name, {"cda", "tia", "clflushopt", "clwb", "fault"})) {
        describe_computation(instruction, name, operands, op);
    }
    return true;
}

}  // namespace cycleprof::gem5
