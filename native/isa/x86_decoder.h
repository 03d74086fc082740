// What a core needs to know of an x86-64 instruction, through Zydis.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "trace/static_op.h"

namespace cycleprof {

namespace x86 {
inline constexpr Register rax = 0, rdx = 1, rcx = 2, rsi = 4, rdi = 5, rbp = 6, rsp = 7;
}

struct X86Memory {
    Register base = no_register;
    Register index = no_register;
    u8 scale = 0;
    i64 displacement = 0;  ///< The whole address, if that is relative to the PC.
};

struct X86Instruction {
    enum class Repeat : u8 { no, copy, fill, other };

    std::string_view mnemonic = "(unknown)";
    std::string_view extension;  ///< As Zydis names it: "AVX2", "AVX512EVEX".
    /// Of its work apart from its loads and stores.
    OpClass op_class = OpClass::other;
    Flow flow = Flow::next;
    Repeat repeat = Repeat::no;
    u8 flops = 0;
    std::vector<Register> sources;  ///< Apart from those of its addresses.
    std::optional<X86Memory> read, written;
    /// Of its first result. An operand in memory is `first_temporary`.
    Formula formula;
    bool writes_flags = false;
    bool writes_x87 = false;
    bool steps_stack = false;
    bool is_vector = false;
    /// It only copies, so that the data of its access is the low bytes of its register.
    bool is_copy = false;
    bool is_gather = false;
    bool zeroes_upper_lanes = false;
};

/// Of the instruction that `code` starts with; nothing if there is no such instruction.
std::optional<X86Instruction> decode_x86(std::string_view code, Address pc);

}  // namespace cycleprof
