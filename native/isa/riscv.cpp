// RV32G and RV64G.
#include "isa/riscv.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "isa/system_calls.h"

namespace cycleprof {
namespace {

enum class Immediate : u8 { none, i_type, s_type, b_type, u_type, j_type };

struct Encoding {
    std::string mnemonic;
    u32 mask;
    u32 match;
    /// For rd, rs1, rs2 and rs3: `x` integer, `f` floating-point, `-` absent. Empty if implicit.
    std::string_view operands;
    Immediate immediate = Immediate::none;
    Effect effect = Effect::none;
    MnemonicTraits traits{};
};
using Encodings = std::vector<Encoding>;

constexpr u32 by_opcode = 0x7f;
constexpr u32 by_funct3 = 0x707f;
constexpr u32 by_funct7 = 0xfe00707f;
constexpr u32 word_immediate_opcode = 0x1b;

/// Adds instructions that differ only in funct3, which is their position. "" leaves a gap.
void add_family(Encodings& table, const Encoding& like,
                std::initializer_list<std::string_view> mnemonics) {
    u32 funct3 = 0;
    for (const std::string_view mnemonic : mnemonics) {
        if (!mnemonic.empty()) {
            Encoding& added = table.emplace_back(like);
            added.mnemonic = std::string(mnemonic) + like.mnemonic;
            added.match |= funct3 << 12;
            if (like.traits.access != Access::none) added.traits.access_size = 1 << (funct3 & 3);
        }
        ++funct3;
    }
}

void add_integer(Encodings& table) {
    using enum Immediate;
    constexpr u32 by_funct6 = 0xfc00707f;
    table.insert(table.end(),
                 {{"lui", by_opcode, 0x37, "x", u_type, Effect::add},
                  {"auipc", by_opcode, 0x17, "x", u_type, Effect::add_pc},
                  {"jal", by_opcode, 0x6f, "x", j_type, Effect::jump},
                  {"jalr", by_funct3, 0x67, "xx", i_type, Effect::jump_register},
                  {"addi", by_funct3, 0x0013, "xx", i_type, Effect::add},
                  {"slti", by_funct3, 0x2013, "xx", i_type, Effect::less},
                  {"sltiu", by_funct3, 0x3013, "xx", i_type, Effect::less_unsigned},
                  {"xori", by_funct3, 0x4013, "xx", i_type, Effect::bit_xor},
                  {"ori", by_funct3, 0x6013, "xx", i_type, Effect::bit_or},
                  {"andi", by_funct3, 0x7013, "xx", i_type, Effect::bit_and},
                  {"slli", by_funct6, 0x1013, "xx", i_type, Effect::shift_left},
                  {"srli", by_funct6, 0x5013, "xx", i_type, Effect::shift_right},
                  {"srai", by_funct6, 0x40005013, "xx", i_type, Effect::shift_right_signed},
                  {"addiw", by_funct3, 0x001b, "xx", i_type, Effect::add},
                  {"slliw", by_funct7, 0x101b, "xx", i_type, Effect::shift_left},
                  {"srliw", by_funct7, 0x501b, "xx", i_type, Effect::shift_right},
                  {"sraiw", by_funct7, 0x4000501b, "xx", i_type, Effect::shift_right_signed},
                  {"ecall", ~0U, 0x73, ""}});
    add_family(table, {"", by_funct3, 0x63, "-xx", b_type, Effect::branch},
               {"beq", "bne", "", "", "blt", "bge", "bltu", "bgeu"});
    add_family(table, {"", by_funct7, 0x33, "xxx"},
               {"add", "sll", "slt", "sltu", "xor", "srl", "or", "and"});
    add_family(table, {"", by_funct7, 0x40000033, "xxx"}, {"sub", "", "", "", "", "sra"});
    add_family(table, {"", by_funct7, 0x02000033, "xxx"},
               {"mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu"});
    add_family(table, {"w", by_funct7, 0x3b, "xxx"}, {"add", "sll", "", "", "", "srl"});
    add_family(table, {"w", by_funct7, 0x4000003b, "xxx"}, {"sub", "", "", "", "", "sra"});
    add_family(table, {"w", by_funct7, 0x0200003b, "xxx"},
               {"mul", "", "", "", "div", "divu", "rem", "remu"});
    add_family(table, {"", by_funct3, 0x0f, ""}, {"fence", "fence.i"});
    add_family(table, {"", by_funct3, 0x73, ""},
               {"", "csrrw", "csrrs", "csrrc", "", "csrrwi", "csrrsi", "csrrci"});
}

void add_memory(Encodings& table) {
    using enum Immediate;
    add_family(table, {"", by_funct3, 0x03, "xx", i_type, Effect::access, {Access::load}},
               {"lb", "lh", "lw", "ld", "lbu", "lhu", "lwu"});
    add_family(table, {"", by_funct3, 0x23, "-xx", s_type, Effect::access, {Access::store}},
               {"sb", "sh", "sw", "sd"});
    add_family(table, {"", by_funct3, 0x07, "fx", i_type, Effect::access, {Access::load}},
               {"", "", "flw", "fld"});
    add_family(table, {"", by_funct3, 0x27, "-xf", s_type, Effect::access, {Access::store}},
               {"", "", "fsw", "fsd"});
    const std::initializer_list<std::pair<std::string, u32>> atomics{
        {"amoadd", 0},  {"amoswap", 1},  {"lr", 2},      {"sc", 3},
        {"amoxor", 4},  {"amoor", 8},    {"amoand", 12}, {"amomin", 16},
        {"amomax", 20}, {"amominu", 24}, {"amomaxu", 28}};
    for (const auto& [name, funct5] : atomics) {
        add_family(
            table,
            {"", 0xf800707f, funct5 << 27 | 0x2f, "xxx", none, Effect::access, {Access::atomic}},
            {"", "", name + ".w", name + ".d"});
    }
}

void add_floating_point(Encodings& table, const std::string& suffix, u32 format) {
    constexpr u32 any_rounding = 0xfe00007f;
    constexpr u32 by_rs2 = 0xfff0007f;
    const auto opcode = [&](u32 funct5) { return funct5 << 27 | format << 25 | 0x53; };
    const auto add_arithmetic = [&](const char* name, u32 mask, u32 match, const char* operands,
                                    u8 flops) {
        table.push_back({name + suffix, mask, match, operands});
        table.back().traits.flops = flops;
    };
    u32 step = 0;
    for (const char* name : {"fadd", "fsub", "fmul", "fdiv"})
        add_arithmetic(name, any_rounding, opcode(step++), "fff", 1);
    add_arithmetic("fsqrt", by_rs2, opcode(11), "ff", 1);
    step = 0;
    for (const char* name : {"fmadd", "fmsub", "fnmsub", "fnmadd"})
        add_arithmetic(name, 0x0600007f, format << 25 | (0x43 + 4 * step++), "ffff", 2);
    add_family(table, {suffix, by_funct7, opcode(4), "fff"}, {"fsgnj", "fsgnjn", "fsgnjx"});
    add_family(table, {suffix, by_funct7, opcode(5), "fff"}, {"fmin", "fmax"});
    add_family(table, {suffix, by_funct7, opcode(20), "xff"}, {"fle", "flt", "feq"});
    step = 0;
    for (const std::string integer : {".w", ".wu", ".l", ".lu"}) {
        const std::string convert = "fcvt";
        table.push_back(
            {(convert + integer).append(suffix), by_rs2, opcode(24) | step << 20, "xf"});
        table.push_back(
            {(convert + suffix).append(integer), by_rs2, opcode(26) | step << 20, "fx"});
        ++step;
    }
    const bool single = format == 0;
    table.push_back({single ? "fcvt.s.d" : "fcvt.d.s", any_rounding, opcode(8), "ff"});
    table.push_back({single ? "fmv.x.w" : "fmv.x.d", by_funct7, opcode(28), "xf"});
    table.push_back({single ? "fmv.w.x" : "fmv.d.x", by_funct7, opcode(30), "fx"});
    table.push_back({"fclass" + suffix, by_funct7, opcode(28) | 0x1000, "xf"});
}

const Encodings& encodings() {
    static const Encodings table = [] {
        Encodings built;
        add_integer(built);
        add_memory(built);
        add_floating_point(built, ".s", 0);
        add_floating_point(built, ".d", 1);
        return built;
    }();
    return table;
}

i64 immediate_of(u32 word, Immediate kind) {
    const auto field = [&](unsigned low, unsigned count, unsigned to) {
        return low_bits(word >> low, count) << to;
    };
    switch (kind) {
        case Immediate::i_type: return sign_extend(word >> 20, 12);
        case Immediate::s_type: return sign_extend(field(25, 7, 5) | field(7, 5, 0), 12);
        case Immediate::b_type:
            return sign_extend(
                field(31, 1, 12) | field(7, 1, 11) | field(25, 6, 5) | field(8, 4, 1), 13);
        case Immediate::u_type: return sign_extend(field(12, 20, 12), 32);
        case Immediate::j_type:
            return sign_extend(
                field(31, 1, 20) | field(12, 8, 12) | field(20, 1, 11) | field(21, 10, 1), 21);
        case Immediate::none: break;
    }
    return 0;
}

std::optional<Instruction> decode(u32 word, unsigned register_bits) {
    const auto found = std::ranges::find_if(
        encodings(), [&](const Encoding& entry) { return (word & entry.mask) == entry.match; });
    if (found == encodings().end()) return std::nullopt;
    const auto operand = [&](size_t position, unsigned low) -> Register {
        const char kind = position < found->operands.size() ? found->operands[position] : '-';
        const auto number = static_cast<Register>(word >> low & 31);
        if (kind == 'f') return number + 32;
        return kind == 'x' && number != 0 ? number : no_register;
    };
    const bool is_word = (word & by_opcode) == word_immediate_opcode;
    return Instruction{.mnemonic = found->mnemonic,
                       .result = operand(0, 7),
                       .sources = {operand(1, 15), operand(2, 20), operand(3, 27)},
                       .has_implicit_operands = found->operands.empty(),
                       .effect = found->effect,
                       .immediate = immediate_of(word, found->immediate),
                       .bits = static_cast<u8>(is_word ? 32 : register_bits)};
}

constexpr u8 first_status_register = 65;

std::string gdb_features(u8 pointer_size) {
    const auto element = [](const std::string& name, int bits, const char* type) {
        return fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"/>)", name, bits, type);
    };
    const int bits = pointer_size * 8;
    std::string text = R"(<feature name="org.gnu.gdb.riscv.cpu">)";
    for (int number = 0; number < 32; ++number)
        text += element(fmt::format("x{}", number), bits, "int");
    text += element("pc", bits, "code_ptr") + R"(</feature><feature name="org.gnu.gdb.riscv.fpu">)";
    for (int number = 0; number < 32; ++number)
        text += element(fmt::format("f{}", number), 64, "ieee_double");
    for (const char* name : {"fflags", "frm", "fcsr"}) text += element(name, 32, "int");
    return text + "</feature>";
}

size_t gdb_register_size(u64 number, u8 pointer_size) {
    return number <= 32 ? pointer_size : number < first_status_register ? 8 : 4;
}

template <unsigned RegisterBits>
std::optional<Decoded> describe_in(std::string_view code, Address pc, bool /*is_thumb*/) {
    return describe_riscv(code, pc, RegisterBits);
}

constexpr Isa describe(std::string_view name, u8 pointer_size) {
    return {.name = name,
            .elf_machine = EM_RISCV,
            .pointer_size = pointer_size,
            .stack_pointer = 2,
            .frame_pointer = 8,
            .return_value = 10,
            .arguments = {10, 11, 12, 13, 14, 15},
            .system_call_number = 17,
            .system_calls = linux_calls::generic,
            .gdb = {.architecture = pointer_size == 8 ? "riscv:rv64" : "riscv:rv32",
                    .count = first_status_register + 3,
                    .pc = 32,
                    .zero = 0,
                    .first_float = 33,
                    .float_count = 32,
                    .traps_before_access = true,
                    .steps_by_breakpoint = false,
                    .features = gdb_features,
                    .size_of = gdb_register_size},
            .decode = decode,
            .describe = pointer_size == 8 ? describe_in<64> : describe_in<32>};
}

}  // namespace

constexpr Isa riscv64 = describe("riscv64", 8);
constexpr Isa riscv32 = describe("riscv32", 4);

std::optional<MnemonicTraits> find_riscv_mnemonic(std::string_view mnemonic) {
    const auto found = std::ranges::find(encodings(), mnemonic, &Encoding::mnemonic);
    if (found == encodings().end()) return std::nullopt;
    MnemonicTraits traits = found->traits;
    if (found->effect == Effect::branch) traits.flow = Flow::branch;
    if (found->effect == Effect::jump || found->effect == Effect::jump_register)
        traits.flow = Flow::jump;
    return traits;
}

}  // namespace cycleprof
