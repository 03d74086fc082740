#include "readers/gem5/op_text.h"

#include <algorithm>

#include "base/text.h"
#include "isa/assembly.h"
#include "readers/mnemonics.h"

namespace cycleprof::gem5 {
namespace {

Register arm_register(std::string_view name, bool is_64_bit) {
    if (name.starts_with('[')) name = name.substr(1, name.find_first_of(",]") - 1);
    if (name == "sp" || name == "wsp") return is_64_bit ? 31 : 13;
    if (name == "fp") return 11;
    if (name == "lr") return 14;
    if (name.starts_with("ureg")) return first_temporary;
    const std::optional<u8> number = register_number(name, 64);
    if (!number) return no_register;
    return *number >= (is_64_bit ? 31 : 15) ? first_temporary : *number;
}

/// The micro-ops that update a base register, and those of `ldm` and `stm`. What each of them does
/// is gem5's choice, so no ELF can tell it.
void describe_arm_micro_op(std::string_view text, StaticOp& op) {
    const std::string_view name = text.substr(0, text.find_first_of(". "));
    const bool is_64_bit = is_one_of(name, {"addxi_uop", "subxi_uop", "addxr_uop"});
    const bool computes =
        is_64_bit || is_one_of(name, {"addi_uop", "subi_uop", "add_uop", "sub_uop", "uopReg_uop"});
    if (!computes && !is_one_of(name, {"ldr_uop", "ldr2_uop", "str_uop"})) return;
    const std::vector<std::string_view> operands =
        split_operands(text.substr(std::min(text.find(' '), text.size())));
    const size_t results = name == "str_uop" ? 0 : name == "ldr2_uop" ? 2 : 1;
    for (size_t at = 0; at < operands.size(); ++at) {
        const Register operand = arm_register(operands[at], is_64_bit);
        if (at < results) op.add_result(operand);
        if (at >= results) op.add_source(operand);
    }
    op.has_registers = true;
    op.shown = results == 0   ? Shown::stored_data
               : results == 1 ? Shown::result
                              : Shown::second_result;
    if (!computes) op.access_size = results == 2 ? 8 : 4;
}

}  // namespace

OpClass op_class_named(std::string_view name) {
    const auto has = [&](std::string_view part) {
        return name.find(part) != std::string_view::npos;
    };
    if (has("MemRead") || has("Load")) return has("Float") ? OpClass::float_load : OpClass::load;
    if (has("MemWrite") || has("Store"))
        return has("Float") ? OpClass::float_store : OpClass::store;
    if (name == "IntAlu") return OpClass::integer;
    if (name == "IntMult") return OpClass::multiply;
    if (name == "IntDiv") return OpClass::divide;
    if (name.starts_with("Simd")) return OpClass::float_move;
    if (!name.starts_with("Float")) return OpClass::other;
    if (has("Div") || has("Sqrt")) return OpClass::float_divide;
    return has("Mult") || has("Misc") ? OpClass::float_multiply : OpClass::float_add;
}

StaticOp describe_op(std::string_view text, std::string_view op_class, bool is_first) {
    text = trim(text);
    StaticOp op{.is_raw = true};
    const bool is_x86 = describe_x86(text, is_first, op);
    if (!is_x86) {
        op = op_from_disassembly(text);
        describe_arm_micro_op(text, op);
    }
    if (op_class.empty() || op.flow == Flow::system_call) return op;
    op.op_class = op_class_named(op_class);
    const bool loads = op.op_class == OpClass::load || op.op_class == OpClass::float_load;
    const bool stores = op.op_class == OpClass::store || op.op_class == OpClass::float_store;
    if (op.access != Access::atomic)
        op.access = loads ? Access::load : stores ? Access::store : Access::none;
    if (op.access == Access::none) op.access_size = 0;
    // Arm's text does not say how many elements a vector has.
    const bool is_arithmetic =
        op_class.find("Float") != std::string_view::npos && !loads && !stores;
    op.flops_vary = !is_x86 && is_arithmetic && (op.flops_vary || op_class.starts_with("Simd"));
    return op;
}

}  // namespace cycleprof::gem5
