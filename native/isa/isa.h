#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"
#include "trace/static_op.h"

namespace cycleprof {

/// What a mnemonic alone tells.
struct MnemonicTraits {
    Access access = Access::none;
    u8 access_size = 0;
    u8 flops = 0;
    /// `jump` for calls and returns too, which only their registers tell apart.
    Flow flow = Flow::next;
};

/// How an instruction's immediate shows in a trace's values.
enum class Effect : u8 {
    none,
    add,  ///< The result is `first source + immediate`; the others alike.
    bit_and,
    bit_or,
    bit_xor,
    less,
    less_unsigned,
    shift_left,
    shift_right,
    shift_right_signed,
    add_pc,
    computed,  ///< `Instruction::compute` gives the result.
    access,    ///< The address is `first source + immediate`.
    branch,    ///< The next PC is `PC + immediate`, or that of the next instruction.
    jump,
    jump_register,
};

/// A decoded instruction. An operand that is absent or the zero register is `no_register`.
struct Instruction {
    std::string_view mnemonic;
    Register result = no_register;
    std::array<Register, 3> sources{no_register, no_register, no_register};
    bool has_implicit_operands = false;
    Effect effect = Effect::none;
    i64 immediate = 0;
    u8 bits = 64;  ///< The result is computed in this width and sign-extended.
    u64 (*compute)(u64 source, u64 immediate) = nullptr;
    u64 address_mask = ~u64{0};
};

/// An instruction as a whole, for a trace that does not describe its ops.
struct Decoded {
    /// As if it were one op, but without the registers of `data` and the base that it updates.
    StaticOp op;
    std::optional<Address> target;  ///< Of a direct branch, jump or call.
    bool is_conditional = false;
    /// The registers that it loads or stores, in the order of their addresses. Each takes an equal
    /// part of `op.access_size`. The zero register is `no_register`.
    std::vector<Register> data;
    Register updated_base = no_register;
    std::optional<i64> immediate;  ///< On x86, which micro-ops show as it is.
};

/// What a system call of Linux's does to its caller's memory.
struct SystemCall {
    enum class Kind : u8 { silent, fills_struct, fills_buffer, move_break, map, unmap, remap };

    u64 number;
    Kind kind = Kind::silent;
    u8 argument = 0;  ///< That points to what it fills. A buffer's length is the call's result.
    u16 size = 0;     ///< Of the struct.
};

/// An instruction set as GDB knows it. Its integer registers have their own numbers there.
struct GdbRegisters {
    std::string_view architecture;
    u8 count;
    u8 pc;
    u8 zero;  ///< `no_register` if there is none.
    u8 first_float;
    u8 float_count;
    bool traps_before_access;  ///< As GDB expects of a watchpoint.
    /// GDB then plants a breakpoint for each step forward, and takes none without a stack pointer.
    bool steps_by_breakpoint;
    /// The `feature` elements of a target description; null if GDB takes none.
    std::string (*features)(u8 pointer_size);
    size_t (*size_of)(u64 number, u8 pointer_size);
    /// Our numbers for GDB's first registers. Empty if they are the same, up to `first_float`.
    std::span<const Register> integers;
    u8 thumb_status = no_register;  ///< The register in which GDB looks for Arm's Thumb bit.
    /// The first of those that hold the last two lanes of each vector register.
    u8 first_upper_lanes = no_register;
};

/// An instruction set with its Linux calling convention. Registers are numbered as in DWARF.
struct Isa {
    std::string_view name;
    u16 elf_machine;
    u8 pointer_size;
    Register stack_pointer;
    Register frame_pointer;
    Register return_value;
    std::array<Register, 6> arguments;
    Register system_call_number;
    std::span<const SystemCall> system_calls;
    u64 anonymous_mapping = 0x20;  ///< `MAP_ANONYMOUS`.
    GdbRegisters gdb;
    /// The four bytes that stand in memory for a register's single-precision number.
    u64 (*single_in_memory)(u64 contents) = [](u64 contents) { return low_bits(contents, 32); };

    /// How many bytes of a function that starts with this word a direct call may skip.
    u8 (*skippable_entry)(u32 word) = [](u32) { return u8{0}; };

    /// Nothing for an encoding that is not in our tables. Null if Onikiri cannot run it.
    std::optional<Instruction> (*decode)(u32 word, unsigned register_bits) = nullptr;

    /// Of the instruction that `code` starts with; nothing for one that we do not know. Null if
    /// only Onikiri runs it.
    std::optional<Decoded> (*describe)(std::string_view code, Address pc, bool is_thumb) = nullptr;
    u8 return_address_size = 0;  ///< That a call pushes.
    /// A system call's arguments, if they are not a function's.
    std::optional<std::array<Register, 6>> system_arguments;
};

const Isa* find_isa(std::string_view name);
const Isa* find_isa(u16 elf_machine, u8 pointer_size);

/// Null for one that we do not know.
const SystemCall* find_system_call(const Isa& isa, u64 number);

/// Looks in every instruction set: they agree on the mnemonics that they share.
std::optional<MnemonicTraits> find_mnemonic(std::string_view mnemonic);

/// The result of an instruction whose effect is a value, given its first source.
std::optional<u64> evaluate(const Instruction& instruction, Address pc, u64 source);

}  // namespace cycleprof
