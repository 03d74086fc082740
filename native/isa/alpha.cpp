// Alpha, with IEEE floating point. The multimedia and byte-shuffling operates are not decoded.
#include "isa/alpha.h"

#include <elf.h>

#include <algorithm>

namespace cycleprof {
namespace {

enum class Form : u8 {
    load_address,
    load_address_high,
    load,
    store,
    store_conditional,
    branch,
    link,
    jump,
    operate,
    conditional_move,
    floating,
    pal,
};

struct Encoding {
    std::string_view mnemonic;
    u8 opcode;
    Form form;
    u8 function = 0;  ///< Or, of a load or store, its size.
    Effect effect = Effect::none;
    u64 (*compute)(u64, u64) = nullptr;
};

using enum Form;

template <int Scale, int Sign, unsigned Bits>
u64 scaled_sum(u64 source, u64 literal) {
    return static_cast<u64>(sign_extend(source * Scale + literal * static_cast<u64>(Sign), Bits));
}

u64 keep_bytes(u64 source, u64 literal) {
    u64 mask = 0;
    for (unsigned byte = 0; byte < 8; ++byte) mask |= (literal >> byte & 1) * 0xff << byte * 8;
    return source & mask;
}

constexpr Encoding computed(std::string_view mnemonic, u8 opcode, u8 function,
                            u64 (*compute)(u64, u64)) {
    return {mnemonic, opcode, operate, function, Effect::computed, compute};
}

constexpr auto encodings = std::to_array<Encoding>({
    {"callsys", 0x00, pal},
    {"lda", 0x08, load_address},
    {"ldah", 0x09, load_address_high},
    {"ldbu", 0x0a, load, 1},
    {"ldq_u", 0x0b, load, 8},
    {"ldwu", 0x0c, load, 2},
    {"stw", 0x0d, store, 2},
    {"stb", 0x0e, store, 1},
    {"stq_u", 0x0f, store, 8},
    {"lds", 0x22, load, 4},
    {"ldt", 0x23, load, 8},
    {"sts", 0x26, store, 4},
    {"stt", 0x27, store, 8},
    {"ldl", 0x28, load, 4},
    {"ldq", 0x29, load, 8},
    {"ldl_l", 0x2a, load, 4},
    {"ldq_l", 0x2b, load, 8},
    {"stl", 0x2c, store, 4},
    {"stq", 0x2d, store, 8},
    {"stl_c", 0x2e, store_conditional, 4},
    {"stq_c", 0x2f, store_conditional, 8},
    {"jmp", 0x1a, jump, 0},
    {"jsr", 0x1a, jump, 1},
    {"ret", 0x1a, jump, 2},
    {"br", 0x30, link},
    {"bsr", 0x34, link},
    {"fbeq", 0x31, branch},
    {"fblt", 0x32, branch},
    {"fble", 0x33, branch},
    {"fbne", 0x35, branch},
    {"fbge", 0x36, branch},
    {"fbgt", 0x37, branch},
    {"blbc", 0x38, branch},
    {"beq", 0x39, branch},
    {"blt", 0x3a, branch},
    {"ble", 0x3b, branch},
    {"blbs", 0x3c, branch},
    {"bne", 0x3d, branch},
    {"bge", 0x3e, branch},
    {"bgt", 0x3f, branch},
    computed("addl", 0x10, 0x00, scaled_sum<1, 1, 32>),
    computed("s4addl", 0x10, 0x02, scaled_sum<4, 1, 32>),
    computed("s8addl", 0x10, 0x12, scaled_sum<8, 1, 32>),
    computed("subl", 0x10, 0x09, scaled_sum<1, -1, 32>),
    computed("s4subl", 0x10, 0x0b, scaled_sum<4, -1, 32>),
    computed("s8subl", 0x10, 0x1b, scaled_sum<8, -1, 32>),
    computed("addq", 0x10, 0x20, scaled_sum<1, 1, 64>),
    computed("s4addq", 0x10, 0x22, scaled_sum<4, 1, 64>),
    computed("s8addq", 0x10, 0x32, scaled_sum<8, 1, 64>),
    computed("subq", 0x10, 0x29, scaled_sum<1, -1, 64>),
    computed("s4subq", 0x10, 0x2b, scaled_sum<4, -1, 64>),
    computed("s8subq", 0x10, 0x3b, scaled_sum<8, -1, 64>),
    computed("cmpeq", 0x10, 0x2d, [](u64 a, u64 b) -> u64 { return a == b ? 1 : 0; }),
    computed("cmpule", 0x10, 0x3d, [](u64 a, u64 b) -> u64 { return a <= b ? 1 : 0; }),
    computed(
        "cmple", 0x10, 0x6d,
        [](u64 a, u64 b) -> u64 { return static_cast<i64>(a) <= static_cast<i64>(b) ? 1 : 0; }),
    {"cmplt", 0x10, operate, 0x4d, Effect::less},
    {"cmpult", 0x10, operate, 0x1d, Effect::less_unsigned},
    {"and", 0x11, operate, 0x00, Effect::bit_and},
    {"bis", 0x11, operate, 0x20, Effect::bit_or},
    {"xor", 0x11, operate, 0x40, Effect::bit_xor},
    computed("bic", 0x11, 0x08, [](u64 a, u64 b) { return a & ~b; }),
    computed("ornot", 0x11, 0x28, [](u64 a, u64 b) { return a | ~b; }),
    computed("eqv", 0x11, 0x48, [](u64 a, u64 b) { return a ^ ~b; }),
    {"cmovlbs", 0x11, conditional_move, 0x14},
    {"cmovlbc", 0x11, conditional_move, 0x16},
    {"cmoveq", 0x11, conditional_move, 0x24},
    {"cmovne", 0x11, conditional_move, 0x26},
    {"cmovlt", 0x11, conditional_move, 0x44},
    {"cmovge", 0x11, conditional_move, 0x46},
    {"cmovle", 0x11, conditional_move, 0x64},
    {"cmovgt", 0x11, conditional_move, 0x66},
    {"sll", 0x12, operate, 0x39, Effect::shift_left},
    {"srl", 0x12, operate, 0x34, Effect::shift_right},
    {"sra", 0x12, operate, 0x3c, Effect::shift_right_signed},
    computed("zapnot", 0x12, 0x31, keep_bytes),
    computed("zap", 0x12, 0x30, [](u64 a, u64 b) { return keep_bytes(a, ~b); }),
    computed("mulq", 0x13, 0x20, [](u64 a, u64 b) { return a * b; }),
    computed("mull", 0x13, 0x00, [](u64 a, u64 b) { return scaled_sum<1, 1, 32>(a * b, 0); }),
    {"umulh", 0x13, operate, 0x30},
    {"sqrts", 0x14, floating, 0x0b},
    {"sqrtt", 0x14, floating, 0x2b},
    {"adds", 0x16, floating, 0x00},
    {"subs", 0x16, floating, 0x01},
    {"muls", 0x16, floating, 0x02},
    {"divs", 0x16, floating, 0x03},
    {"addt", 0x16, floating, 0x20},
    {"subt", 0x16, floating, 0x21},
    {"mult", 0x16, floating, 0x22},
    {"divt", 0x16, floating, 0x23},
});

bool matches(const Encoding& entry, u32 word) {
    if (entry.opcode != word >> 26) return false;
    switch (entry.form) {
        case pal: return word == 0x83;
        case jump: return entry.function == (word >> 14 & 3);
        case operate:
        case conditional_move: return entry.function == (word >> 5 & 0x7f);
        case floating: return entry.function == (word >> 5 & 0x3f);
        default: return true;
    }
}

Register register_at(u32 word, unsigned low, bool is_float) {
    const auto number = static_cast<Register>(word >> low & 31);
    if (number == 31) return no_register;
    return is_float ? number + 32 : number;
}

void decode_operate(const Encoding& entry, u32 word, Instruction& decoded) {
    const bool is_float = entry.form == floating;
    const bool has_literal = !is_float && (word >> 12 & 1) != 0;
    decoded.result = register_at(word, 0, is_float);
    decoded.sources[0] = register_at(word, 21, is_float);
    if (entry.form == conditional_move) decoded.sources[2] = decoded.result;
    if (has_literal) {
        decoded.effect = entry.effect;
        decoded.compute = entry.compute;
        decoded.immediate = word >> 13 & 0xff;
    } else {
        decoded.sources[1] = register_at(word, 16, is_float);
    }
}

std::optional<Instruction> decode(u32 word, unsigned /*register_bits*/) {
    const auto* entry =
        std::ranges::find_if(encodings, [&](const Encoding& it) { return matches(it, word); });
    if (entry == encodings.end()) return std::nullopt;
    const bool a_is_float = (entry->opcode >= 0x20 && entry->opcode <= 0x27) ||
                            (entry->form == branch && entry->opcode < 0x38);
    const Register a = register_at(word, 21, a_is_float);
    const Register b = register_at(word, 16, false);
    const i64 displacement = sign_extend(word, 16);
    const i64 target = 4 + 4 * sign_extend(word, 21);

    Instruction decoded{.mnemonic = entry->mnemonic};
    const auto set = [&](Register result, Register first, Register second, Effect effect,
                         i64 immediate) {
        decoded.result = result;
        decoded.sources = {first, second, no_register};
        decoded.effect = effect;
        decoded.immediate = immediate;
    };
    switch (entry->form) {
        case load_address: set(a, b, no_register, Effect::add, displacement); break;
        case load_address_high: set(a, b, no_register, Effect::add, displacement * 65536); break;
        case load: set(a, b, no_register, Effect::access, displacement); break;
        case store: set(no_register, b, a, Effect::access, displacement); break;
        case branch: set(no_register, a, no_register, Effect::branch, target); break;
        case link: set(a, no_register, no_register, Effect::jump, target); break;
        case jump: set(a, b, no_register, Effect::none, 0); break;
        case store_conditional:
        case pal: decoded.has_implicit_operands = true; break;
        default: decode_operate(*entry, word, decoded); break;
    }
    if (entry->mnemonic.ends_with("_u")) decoded.address_mask = ~u64{7};
    return decoded;
}

using Kind = SystemCall::Kind;
constexpr auto system_calls = std::to_array<SystemCall>({
    {1},                                // exit
    {3, Kind::fills_buffer, 1},         // read
    {4},                                // write
    {6},                                // close
    {17, Kind::move_break},             // brk
    {19},                               // lseek
    {45},                               // open
    {54, Kind::fills_struct, 2, 64},    // ioctl, as for a terminal
    {71, Kind::map},                    // mmap
    {73, Kind::unmap},                  // munmap
    {74},                               // mprotect
    {91, Kind::fills_struct, 1, 80},    // fstat
    {121},                              // writev
    {323, Kind::fills_struct, 0, 32},   // times
    {339, Kind::fills_struct, 0, 390},  // uname
    {341, Kind::remap},                 // mremap
    {359, Kind::fills_struct, 0, 16},   // gettimeofday
    {364, Kind::fills_struct, 1, 144},  // getrusage
    {405},                              // exit_group
    {427, Kind::fills_struct, 1, 136},  // fstat64
});

/// `ldah gp,…(t12)` and the `lda` after it set the global pointer, which a near caller already has.
u8 skippable_entry(u32 word) { return word >> 16 == 0x27bb ? 8 : 0; }

/// A register holds a single in a double's format: three bits of exponent and 29 of fraction go.
u64 single_in_memory(u64 contents) { return contents >> 62 << 30 | low_bits(contents >> 29, 30); }

}  // namespace

constexpr Isa alpha{.name = "alpha",
                    .elf_machine = EM_ALPHA,
                    .pointer_size = 8,
                    .stack_pointer = 30,
                    .frame_pointer = 15,
                    .return_value = 0,
                    .arguments = {16, 17, 18, 19, 20, 21},
                    .system_call_number = 0,
                    .system_calls = system_calls,
                    .anonymous_mapping = 0x10,
                    .gdb = {.architecture = "alpha",
                            .count = 67,
                            .pc = 64,
                            .zero = 31,
                            .first_float = 32,
                            .float_count = 31,
                            .traps_before_access = false,
                            .steps_by_breakpoint = true,
                            .features = nullptr,
                            .size_of = [](u64, u8) { return size_t{8}; }},
                    .single_in_memory = single_in_memory,
                    .skippable_entry = skippable_entry,
                    .decode = decode};

std::optional<MnemonicTraits> find_alpha_mnemonic(std::string_view mnemonic) {
    const auto* entry = std::ranges::find(encodings, mnemonic, &Encoding::mnemonic);
    if (entry == encodings.end()) return std::nullopt;
    switch (entry->form) {
        case load: return MnemonicTraits{Access::load, entry->function};
        case store:
        case store_conditional: return MnemonicTraits{Access::store, entry->function};
        case floating: return MnemonicTraits{.flops = 1};
        case branch: return MnemonicTraits{.flow = Flow::branch};
        case link:
        case jump: return MnemonicTraits{.flow = Flow::jump};
        default: return MnemonicTraits{};
    }
}

}  // namespace cycleprof
