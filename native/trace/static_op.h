#pragma once

#include <array>
#include <string_view>

#include "base/types.h"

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
};
inline constexpr size_t op_class_count = static_cast<size_t>(OpClass::system) + 1;

enum class Access : u8 { none, load, store, atomic };

/// What an op does to the flow of control. `branch` is conditional.
enum class Flow : u8 { next, branch, jump, call, ret, system_call };

using OpId = u32;
using Register = u8;
inline constexpr size_t register_count = 256;
inline constexpr Register first_float_register = 32;
inline constexpr size_t max_results = 2;
inline constexpr size_t max_sources = 4;

/// What all executions of one micro-op by one thread have in common.
/// Registers are in the instruction set's own numbering, with the zero register left out.
struct StaticOp {
    Address pc;
    u16 thread = 0;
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

    [[nodiscard]] std::string_view mnemonic() const {
        const std::string_view letters(mnemonic_letters.data(), mnemonic_letters.size());
        return letters.substr(0, letters.find('\0'));
    }
    [[nodiscard]] bool is_well_formed() const {
        return op_class <= OpClass::system && flow <= Flow::system_call &&
               access <= Access::atomic && result_count <= max_results &&
               source_count <= max_sources;
    }
};

}  // namespace cycleprof
