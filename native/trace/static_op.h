#pragma once

#include <array>
#include <string_view>

#include "trace/formula.h"

namespace cycleprof {

/// What an op needs of the core. Stored in the index: add at the end only.
enum class OpClass : u8 {
    other,
    nop,
    integer,
    shift,
    multiply,
    divide,
    address,
    load,
    store,
    float_load,
    float_store,
    branch,
    float_branch,
    jump,
    float_move,
    float_add,
    float_multiply,
    float_divide,
    float_convert,
    float_root,
    transfer,  ///< Between integer and floating-point registers.
    system,    ///< Drains the pipeline: a system call, a fence, a status register.
    move,      ///< A copy of a register, which a core may do by renaming.
    prefetch,  ///< Its record has an address, though it is no access.
};
inline constexpr OpClass last_op_class = OpClass::prefetch;
inline constexpr size_t op_class_count = static_cast<size_t>(last_op_class) + 1;

enum class Access : u8 { none, load, store, atomic };

/// What an op does to the flow of control. `branch` is conditional.
enum class Flow : u8 { next, branch, jump, call, ret, system_call };

using OpId = u32;
inline constexpr size_t register_count = 256;
// Integer registers are numbered as in DWARF. The others follow.
inline constexpr Register first_float_register = 32;
inline constexpr Register first_upper_half = 64;  ///< Of a 128-bit register.
inline constexpr Register flags_register = 96;
/// Stands for the data that a store writes, or that a load puts in no register that we follow.
inline constexpr Register data_register = 97;
/// Stands for a constant among an op's sources. Nothing writes it.
inline constexpr Register constant_register = 98;
inline constexpr Register x87_register = 99;      ///< All of that unit's stack.
inline constexpr Register first_temporary = 128;  ///< Of a core's microcode.

constexpr bool is_float_register(Register name) {
    return name >= first_float_register && name < flags_register;
}

/// A vector register is kept as up to four of 64 bits, its lanes. The first has its own name.
inline constexpr size_t max_lanes = 4;
constexpr Register lane_of(Register name, size_t lane) {
    constexpr std::array<u8, max_lanes> distances{0, first_upper_half - first_float_register, 128,
                                                  160};
    return static_cast<Register>(name + distances[lane]);
}

inline constexpr size_t max_results = 2;
inline constexpr size_t max_sources = 4;

/// What the one value is that a trace gives with an op. Stored in the index: add at the end only.
enum class Shown : u8 {
    nothing,  ///< Of use: it may be the flags.
    result,
    second_result,
    both_halves,  ///< Of a 128-bit register, which are the op's two results.
    stored_data,
};

/// What all executions of one micro-op have in common, whichever thread runs it.
/// Registers are in the instruction set's own numbering, with the zero register left out.
struct StaticOp {
    Address pc;
    /// A reader knows no files, and gives its thread's `code_space`. The analysis finds the module.
    u16 module = 0;
    u8 micro_op = 0;  ///< 0 for the first micro-op of an instruction.
    OpClass op_class = OpClass::other;
    Flow flow = Flow::next;
    Access access = Access::none;
    u8 access_size = 0;
    u8 flops = 0;
    u8 result_count = 0;
    u8 source_count = 0;
    std::array<Register, max_results> results{};
    std::array<Register, max_sources> sources{};
    std::array<char, 16> mnemonic_letters{};

    // The rest is for traces that do not describe their ops.
    u64 clobbered = 0;  ///< A bit for each further register below 64 that it may change.
    Formula formula;
    u8 length = 0;  ///< Of its instruction; 0 if unknown.
    Shown shown = Shown::nothing;
    /// Its `Values` are just the trace's one value, of up to 128 bits, in the two results.
    bool is_raw = false;
    bool has_registers = false;        ///< The reader gave its registers, `shown` and `formula`.
    bool clears_upper_halves = false;  ///< Of the floating-point registers that it writes.
    bool loads_signed : 1 = false;
    /// Our recorder made it. Its records have the `recorded_values`. The data of its access is its
    /// first result; but that of a store with no result `data_register` is its first source.
    bool is_recorded : 1 = false;
    /// If not 0, it has one result or none, and its values are so many lanes of that, or of its
    /// data.
    u8 lanes : 3 = 0;
    /// Its last result is the stack pointer, which a core's front end follows by itself.
    bool steps_stack : 1 = false;
    bool zeroes_upper_lanes : 1 = false;  ///< The last two of all vector registers.
    bool spare : 1 = false;
    bool flops_vary = false;  ///< With a vector length or a predicate, so `flops` leaves them out.
    bool is_decoded = false;  ///< From the ELF.

    void set_mnemonic(std::string_view name) {
        mnemonic_letters = {};
        name.copy(mnemonic_letters.data(), mnemonic_letters.size());
    }
    /// Where a trace shows the instruction's bytes, they are kept in place of a formula.
    void set_encoding(u32 bytes) { formula = {.immediate = bytes}; }
    [[nodiscard]] u32 encoding() const { return static_cast<u32>(formula.immediate); }

    /// A result with no room is clobbered.
    void add_result(Register name) {
        if (name != no_register && result_count < max_results) {
            results[result_count++] = name;
        } else if (name < first_upper_half) {
            clobbered |= u64{1} << name;
        }
    }
    /// One that it has already, or has no room for, is left out.
    void add_source(Register name) {
        for (size_t slot = 0; slot < source_count; ++slot)
            if (sources[slot] == name) return;
        if (name != no_register && source_count < max_sources) sources[source_count++] = name;
    }
    [[nodiscard]] std::string_view mnemonic() const {
        const std::string_view letters(mnemonic_letters.data(), mnemonic_letters.size());
        return letters.substr(0, letters.find('\0'));
    }
    [[nodiscard]] bool is_well_formed() const {
        return op_class <= last_op_class && flow <= Flow::system_call && access <= Access::atomic &&
               result_count <= max_results && source_count <= max_sources &&
               formula.is_well_formed() && lanes <= max_lanes &&
               (!steps_stack || (result_count != 0 && lanes == 0));
    }
};

}  // namespace cycleprof
