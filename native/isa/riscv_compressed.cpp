#include "isa/riscv_compressed.h"

#include <array>
#include <initializer_list>

namespace cycleprof {
namespace {

enum Opcode : u8 {
    load = 0x03,
    load_float = 0x07,
    immediate = 0x13,
    immediate_word = 0x1b,
    store = 0x23,
    store_float = 0x27,
    registers = 0x33,
    upper = 0x37,
    registers_word = 0x3b,
    jump_register = 0x67,
};
constexpr u32 link = 1;
constexpr u32 stack = 2;

u32 i_type(Opcode opcode, u32 funct3, u32 rd, u32 rs1, u32 value) {
    return value << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}

u32 r_type(Opcode opcode, u32 funct3, u32 funct7, u32 rd, u32 rs1, u32 rs2) {
    return i_type(opcode, funct3, rd, rs1, funct7 << 5 | rs2);
}

u32 s_type(Opcode opcode, u32 funct3, u32 rs1, u32 rs2, u32 offset) {
    return r_type(opcode, funct3, offset >> 5, offset & 31, rs1, rs2);
}

class Expander {
public:
    Expander(u16 half, bool is_rv32) : half_(half), is_rv32_(is_rv32) {}

    [[nodiscard]] std::optional<u32> expand() const {
        switch (half_ & 3) {
            case 0: return quadrant_0();
            case 1: return quadrant_1();
            default: return quadrant_2();
        }
    }

private:
    /// Takes the instruction's bits from `from` downwards, and puts each where `places` says.
    [[nodiscard]] u32 gather(unsigned from, std::initializer_list<unsigned> places) const {
        u32 value = 0;
        for (const unsigned place : places) value |= (half_ >> from-- & 1) << place;
        return value;
    }
    /// Bit 12 is the sign of every signed immediate.
    [[nodiscard]] u32 sign_from(unsigned place) const { return (half_ >> 12 & 1) * (~0U << place); }
    [[nodiscard]] u32 funct3() const { return half_ >> 13; }
    [[nodiscard]] u32 rd() const { return half_ >> 7 & 31; }
    [[nodiscard]] u32 rs2() const { return half_ >> 2 & 31; }
    [[nodiscard]] u32 short_rs1() const { return 8 + rd() % 8; }
    [[nodiscard]] u32 short_rs2() const { return 8 + rs2() % 8; }
    [[nodiscard]] u32 small() const { return sign_from(5) | rs2(); }
    [[nodiscard]] bool is_word() const {
        return funct3() % 4 == 2 || (funct3() % 4 == 3 && is_rv32_);
    }

    [[nodiscard]] u32 access(u32 data, u32 base, u32 offset) const {
        const bool is_float = funct3() % 4 == 1 || (funct3() % 4 == 3 && is_rv32_);
        const u32 width = is_word() ? 2 : 3;
        if (funct3() < 4) return i_type(is_float ? load_float : load, width, data, base, offset);
        return s_type(is_float ? store_float : store, width, base, data, offset);
    }

    [[nodiscard]] std::optional<u32> quadrant_0() const {
        if (half_ == 0 || funct3() == 4) return std::nullopt;
        if (funct3() == 0)
            return i_type(immediate, 0, short_rs2(), stack, gather(12, {5, 4, 9, 8, 7, 6, 2, 3}));
        return access(short_rs2(), short_rs1(),
                      gather(12, {5, 4, 3}) | (is_word() ? gather(6, {2, 6}) : gather(6, {7, 6})));
    }

    [[nodiscard]] u32 jump(u32 result) const {
        const u32 offset = sign_from(11) | gather(11, {4, 9, 8, 10, 6, 7, 3, 2, 1, 5});
        return (offset >> 20 & 1) << 31 | (offset >> 1 & 0x3ff) << 21 | (offset >> 11 & 1) << 20 |
               (offset & 0xff000) | result << 7 | 0x6f;
    }

    [[nodiscard]] u32 branch() const {
        const u32 offset = sign_from(8) | gather(11, {4, 3}) | gather(6, {7, 6, 2, 1, 5});
        return (offset >> 12 & 1) << 31 | (offset >> 5 & 63) << 25 | short_rs1() << 15 |
               funct3() % 2 << 12 | (offset >> 1 & 15) << 8 | (offset >> 11 & 1) << 7 | 0x63;
    }

    [[nodiscard]] std::optional<u32> arithmetic() const {
        const u32 name = short_rs1();
        const u32 kind = half_ >> 10 & 3;
        if (kind < 2) return i_type(immediate, 5, name, name, kind << 10 | (small() & 63));
        if (kind == 2) return i_type(immediate, 7, name, name, small());
        const u32 which = half_ >> 5 & 3;
        const u32 funct7 = which == 0 ? 0x20 : 0;
        if (sign_from(0) == 0)
            return r_type(registers, std::array{0U, 4U, 6U, 7U}[which], funct7, name, name,
                          short_rs2());
        if (which >= 2) return std::nullopt;
        return r_type(registers_word, 0, funct7, name, name, short_rs2());
    }

    [[nodiscard]] std::optional<u32> quadrant_1() const {
        switch (funct3()) {
            case 0: return i_type(immediate, 0, rd(), rd(), small());
            case 1: return is_rv32_ ? jump(link) : i_type(immediate_word, 0, rd(), rd(), small());
            case 2: return i_type(immediate, 0, rd(), 0, small());
            case 3:
                if (rd() != stack) return small() << 12 | rd() << 7 | upper;
                return i_type(immediate, 0, stack, stack,
                              sign_from(9) | gather(6, {4, 6, 8, 7, 5}));
            case 4: return arithmetic();
            case 5: return jump(0);
            default: return branch();
        }
    }

    [[nodiscard]] std::optional<u32> quadrant_2() const {
        if (funct3() == 0) return i_type(immediate, 1, rd(), rd(), small() & 63);
        if (funct3() < 4) {
            return access(rd(), stack,
                          gather(12, {5}) | (is_word() ? gather(6, {4, 3, 2, 7, 6})
                                                       : gather(6, {4, 3, 8, 7, 6})));
        }
        if (funct3() > 4) {
            return access(
                rs2(), stack,
                is_word() ? gather(12, {5, 4, 3, 2, 7, 6}) : gather(12, {5, 4, 3, 8, 7, 6}));
        }
        const bool is_long_form = sign_from(0) != 0;
        if (rs2() != 0 && is_long_form) return r_type(registers, 0, 0, rd(), rd(), rs2());
        if (rs2() != 0) return i_type(immediate, 0, rd(), rs2(), 0);
        if (rd() == 0) return std::nullopt;
        return i_type(jump_register, 0, is_long_form ? link : 0, rd(), 0);
    }

    u32 half_;
    bool is_rv32_;
};

}  // namespace

std::optional<u32> expand_riscv(u16 half, unsigned register_bits) {
    return Expander(half, register_bits == 32).expand();
}

}  // namespace cycleprof
