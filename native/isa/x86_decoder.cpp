#include "isa/x86_decoder.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <bit>
#include <span>

#include "isa/assembly.h"

namespace cycleprof {
namespace {

using Operand = ZydisDecodedOperand;

/// `no_register` for one whose value no op waits for, such as the PC or a segment.
Register register_of(ZydisRegister name) {
    constexpr std::array<Register, 16> dwarf{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const auto id = static_cast<u8>(
        ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name)));
    switch (ZydisRegisterGetClass(name)) {
        case ZYDIS_REGCLASS_GPR8:
        case ZYDIS_REGCLASS_GPR16:
        case ZYDIS_REGCLASS_GPR32:
        case ZYDIS_REGCLASS_GPR64: return dwarf.at(id);
        case ZYDIS_REGCLASS_XMM:
        case ZYDIS_REGCLASS_YMM: return first_float_register + id % 16;
        case ZYDIS_REGCLASS_X87:
        case ZYDIS_REGCLASS_MMX: return x87_register;
        default: return no_register;
    }
}

bool is_register(const Operand& operand) { return operand.type == ZYDIS_OPERAND_TYPE_REGISTER; }

bool is_high_byte(const Operand& operand) {
    return is_register(operand) && operand.reg.value >= ZYDIS_REGISTER_AH &&
           operand.reg.value <= ZYDIS_REGISTER_BH;
}

bool ends_with_a_float_type(std::string_view name) {
    return name.size() > 2 && is_one_of(name.substr(name.size() - 2), {"ps", "pd", "ss", "sd"});
}

class X86Reader {
public:
    X86Reader(const ZydisDecodedInstruction& raw, std::span<const Operand> operands, Address pc)
        : raw_(raw),
          operands_(operands),
          visible_(operands.first(raw.operand_count_visible)),
          next_(pc + raw.length),
          it_{.mnemonic = ZydisMnemonicGetString(raw.mnemonic),
              .extension = ZydisISAExtGetString(raw.meta.isa_ext)},
          name_(it_.mnemonic.substr(it_.mnemonic.starts_with('v') ? 1 : 0)) {}

    X86Instruction read() {
        read_flow();
        if (is(ZYDIS_CATEGORY_NOP) || is(ZYDIS_CATEGORY_WIDENOP) || is(ZYDIS_CATEGORY_CET) ||
            is_one_of(name_, {"sfence", "zeroupper"})) {
            it_.op_class = OpClass::nop;
            it_.zeroes_upper_lanes = name_ == "zeroupper";
            return it_;
        }
        for (const Operand& operand : operands_) read_operand(operand);
        constexpr u32 status = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF |
                               ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
        const ZydisAccessedFlags& flags = *raw_.cpu_flags;
        if ((flags.tested & status) != 0) add_source(flags_register);
        it_.writes_flags = ((flags.modified | flags.set_0 | flags.set_1) & status) != 0;
        it_.is_copy = is_copy();
        it_.is_gather = is(ZYDIS_CATEGORY_AVX2GATHER);
        it_.op_class = find_class();
        if (it_.op_class == OpClass::nop) it_.sources.clear();
        it_.flops = count_flops();
        it_.formula = find_formula();
        return it_;
    }

private:
    [[nodiscard]] bool is(ZydisInstructionCategory category) const {
        return raw_.meta.category == category;
    }

    void read_flow() {
        it_.flow = is(ZYDIS_CATEGORY_CALL)        ? Flow::call
                   : is(ZYDIS_CATEGORY_RET)       ? Flow::ret
                   : is(ZYDIS_CATEGORY_UNCOND_BR) ? Flow::jump
                   : is(ZYDIS_CATEGORY_COND_BR)   ? Flow::branch
                   : is(ZYDIS_CATEGORY_SYSCALL)   ? Flow::system_call
                                                  : Flow::next;
        it_.steps_stack = is(ZYDIS_CATEGORY_CALL) || is(ZYDIS_CATEGORY_RET) ||
                          is(ZYDIS_CATEGORY_PUSH) || is(ZYDIS_CATEGORY_POP) || name_ == "leave";
        constexpr u64 repeats =
            ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
        if (is(ZYDIS_CATEGORY_STRINGOP) && (raw_.attributes & repeats) != 0)
            it_.repeat = name_.starts_with("movs")   ? X86Instruction::Repeat::copy
                         : name_.starts_with("stos") ? X86Instruction::Repeat::fill
                                                     : X86Instruction::Repeat::other;
    }

    void add_source(Register name) {
        if (name != no_register && std::ranges::count(it_.sources, name) == 0)
            it_.sources.push_back(name);
    }

    void read_operand(const Operand& operand) {
        const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
            const X86Memory memory = memory_of(operand);
            if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN)
                for (const Register name : {memory.base, memory.index}) add_source(name);
            if (reads) it_.read = memory;
            if (writes) it_.written = memory;
        }
        if (!is_register(operand)) return;
        const Register name = register_of(operand.reg.value);
        const bool is_hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        if (is_hidden && it_.steps_stack) return;
        const bool keeps_a_part = (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0 ||
                                  (name < first_float_register && operand.size < 32);
        if (reads || keeps_a_part) add_source(name);
        it_.is_vector |= is_float_register(name);
        it_.writes_x87 |= writes && name == x87_register;
    }

    [[nodiscard]] X86Memory memory_of(const Operand& operand) const {
        const u64 from = operand.mem.base == ZYDIS_REGISTER_RIP ? next_.value : 0;
        return {register_of(operand.mem.base), register_of(operand.mem.index), operand.mem.scale,
                static_cast<i64>(from + static_cast<u64>(operand.mem.disp.value))};
    }

    [[nodiscard]] bool is_copy() const {
        if (std::ranges::any_of(visible_, is_high_byte) || it_.writes_x87) return false;
        return starts_with_one_of(name_, {"broadcast", "pbroadcast", "movnt", "movdq"}) ||
               is_one_of(name_, {"mov", "movzx", "movsx", "movsxd", "push", "pop", "leave",
                                 "movaps", "movups", "movapd", "movupd", "movd", "movq", "movlps",
                                 "movlpd", "movddup", "lddqu", "movss"}) ||
               (name_ == "movsd" && !is(ZYDIS_CATEGORY_STRINGOP));
    }

    /// Cores know that it gives zero, and do not wait for its register.
    [[nodiscard]] bool is_zeroing() const {
        return is_one_of(name_, {"xor", "sub", "pxor", "xorps", "xorpd"}) && visible_.size() >= 2 &&
               std::ranges::all_of(visible_, is_register) && visible_.back().size >= 32 &&
               visible_.back().reg.value == visible_[visible_.size() - 2].reg.value;
    }

    [[nodiscard]] bool is_renaming() const {
        return is_one_of(name_,
                         {"mov", "movaps", "movapd", "movups", "movupd", "movdqa", "movdqu"}) &&
               std::ranges::all_of(visible_, is_register) && visible_.front().size >= 32;
    }

    [[nodiscard]] OpClass find_class() const {
        if (it_.flow == Flow::branch) return OpClass::branch;
        if (it_.flow == Flow::system_call ||
            is_one_of(name_, {"cpuid", "mfence", "lfence", "rdtscp", "xgetbv"}))
            return OpClass::system;
        if (it_.flow != Flow::next) return OpClass::jump;
        if (is(ZYDIS_CATEGORY_PREFETCH)) return OpClass::prefetch;
        if (is_zeroing()) return OpClass::nop;
        if (is_renaming()) return OpClass::move;
        if (it_.is_vector) return vector_class();
        if (is(ZYDIS_CATEGORY_X87_ALU)) return x87_class();
        if (is_one_of(name_, {"div", "idiv"})) return OpClass::divide;
        if (is_one_of(name_, {"mul", "imul", "mulx", "crc32", "pdep", "pext", "bsf", "bsr"}))
            return OpClass::multiply;
        if (is(ZYDIS_CATEGORY_SHIFT) || is(ZYDIS_CATEGORY_ROTATE) || name_.ends_with("cnt") ||
            is_one_of(name_, {"shlx", "shrx", "sarx", "rorx"}))
            return OpClass::shift;
        if (is_one_of(name_, {"pause", "rdtsc", "rdrand", "rdseed"})) return OpClass::other;
        return name_ == "lea" ? OpClass::address : OpClass::integer;
    }

    [[nodiscard]] OpClass vector_class() const {
        const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
            return starts_with_one_of(name_, prefixes);
        };
        if (starts({"div"})) return OpClass::float_divide;
        if (starts({"sqrt"})) return OpClass::float_root;
        if (starts({"cvt", "round"})) return OpClass::float_convert;
        if (starts({"mul", "fm", "fnm", "pmul", "pmadd", "rcp", "rsqrt", "dp", "aes", "pclmul",
                    "psad", "pcmpistr", "pcmpestr"}))
            return OpClass::float_multiply;
        if (starts({"add", "sub", "hadd", "hsub", "min", "max", "cmp"})) return OpClass::float_add;
        const bool has_integer = std::ranges::any_of(visible_, [](const Operand& operand) {
            return is_register(operand) && register_of(operand.reg.value) < first_float_register;
        });
        const bool crosses_halves =
            starts({"perm", "extract", "insert", "broadcast", "pbroadcast"}) && !starts({"permil"});
        return has_integer || it_.writes_flags || crosses_halves ? OpClass::transfer
                                                                 : OpClass::float_move;
    }

    [[nodiscard]] OpClass x87_class() const {
        const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
            return starts_with_one_of(name_, prefixes);
        };
        return starts({"fadd", "fsub", "fiadd", "fisub"}) ? OpClass::float_add
               : starts({"fmul", "fimul"})                ? OpClass::float_multiply
               : starts({"fdiv", "fidiv"})                ? OpClass::float_divide
               : starts({"fsqrt"})                        ? OpClass::float_root
               : starts({"fsin", "fcos", "fptan", "fpatan", "fyl2x", "f2xm1", "fprem", "fscale"})
                   ? OpClass::other
                   : OpClass::float_move;
    }

    [[nodiscard]] u8 count_flops() const {
        if (is(ZYDIS_CATEGORY_X87_ALU))
            return it_.op_class == OpClass::float_move || it_.op_class == OpClass::other ? 0 : 1;
        if (!it_.is_vector || !ends_with_a_float_type(name_)) return 0;
        const unsigned bits = ZydisRegisterGetWidth(raw_.machine_mode, visible_.front().reg.value);
        const bool is_packed = name_[name_.size() - 2] == 'p';
        const unsigned elements = is_packed ? bits / (name_.ends_with('s') ? 32 : 64) : 1;
        if (starts_with_one_of(name_, {"fm", "fnm", "dp"})) return static_cast<u8>(2 * elements);
        const bool counts =
            starts_with_one_of(name_, {"add", "sub", "hadd", "hsub", "mul", "div", "sqrt"});
        return static_cast<u8>(counts ? elements : 0);
    }

    [[nodiscard]] Operation find_operation() const {
        static constexpr auto operations = std::to_array<std::pair<std::string_view, Operation>>({
            {"add", Operation::add},
            {"inc", Operation::add},
            {"dec", Operation::add},
            {"sub", Operation::subtract},
            {"neg", Operation::subtract_from},
            {"and", Operation::bit_and},
            {"or", Operation::bit_or},
            {"xor", Operation::bit_xor},
            {"imul", Operation::multiply},
            {"shl", Operation::shift_left},
            {"shlx", Operation::shift_left},
            {"shr", Operation::shift_right},
            {"shrx", Operation::shift_right},
            {"sar", Operation::shift_right_signed},
            {"sarx", Operation::shift_right_signed},
        });
        for (const auto& [name, operation] : operations)
            if (name == it_.mnemonic) return operation;
        return Operation::none;
    }

    /// It serves only to store results in fewer bytes, so it may be off by a constant.
    [[nodiscard]] Formula find_formula() const {
        if (it_.op_class == OpClass::nop) return {};
        if (it_.mnemonic == "cdqe") return extension_of(x86::rax, 32, true, 64);
        if (visible_.empty()) return {};
        const auto name_of = [](const Operand& operand) {
            return is_register(operand)                        ? register_of(operand.reg.value)
                   : operand.type == ZYDIS_OPERAND_TYPE_MEMORY ? first_temporary
                                                               : no_register;
        };
        const Operand& last = visible_.back();
        const auto bits = static_cast<u8>(std::clamp<u16>(visible_.front().size, 8, 64));
        if (it_.is_copy && is_register(last) && is_register(visible_.front()))
            return extension_of(name_of(last), last.size, name_.starts_with("movsx"), bits);
        if (name_ == "lea") {
            const X86Memory memory = memory_of(last);
            return {
                .operation = Operation::add,
                .bits = bits,
                .left = memory.base,
                .right = memory.index,
                .shift_amount = static_cast<u8>(std::countr_zero(std::max<u8>(memory.scale, 1)))};
        }
        if (visible_.size() == 1) return {0, find_operation(), bits, name_of(last)};
        return {last.type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? last.imm.value.s : 0, find_operation(),
                bits, name_of(visible_[visible_.size() - 2]), name_of(last)};
    }

    static Formula extension_of(Register name, u16 from, bool is_signed, u8 bits) {
        return {.operation = Operation::add,
                .bits = bits,
                .right = name,
                .extend_bits = static_cast<u8>(std::clamp<u16>(from, 8, 64)),
                .extends_sign = is_signed};
    }

    const ZydisDecodedInstruction& raw_;
    std::span<const Operand> operands_;
    std::span<const Operand> visible_;
    Address next_;
    X86Instruction it_;
    std::string_view name_;  ///< Without the "v" of AVX.
};

}  // namespace

std::optional<X86Instruction> decode_x86(std::string_view code, Address pc) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction raw;
    std::array<Operand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &raw, operands.data())))
        return std::nullopt;
    return X86Reader(raw, std::span(operands).first(raw.operand_count), pc).read();
}

}  // namespace cycleprof
