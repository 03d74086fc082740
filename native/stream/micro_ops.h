// Splits an instruction into micro-ops, as a core would: its loads, its work, and its stores.
//
// Zydis tells what it waits for and which unit it needs. Which registers and memory it changes is
// taken from Valgrind, so that a replay is right even where our idea of the instruction is rough.
#pragma once

#include "isa/x86_decoder.h"
#include "stream/items.h"

namespace cycleprof {

struct MicroOp {
    /// Some bytes among an instruction's values.
    struct Piece {
        u16 at = 0;
        u8 size = 0;  ///< 0 if there are none.
    };

    StaticOp op;
    OpId id = no_id;
    u8 known = 0;  ///< Of its `Values`.
    u16 address_at = 0;
    std::array<Piece, max_results> results{};
};

/// An op of the instruction with nothing to it yet.
StaticOp blank_op(Address pc, u8 length, std::string_view mnemonic, OpClass op_class);

/// At least one, numbered from 0.
std::vector<MicroOp> split_into_micro_ops(const DescribedInstruction& described,
                                          const X86Instruction& decoded);

}  // namespace cycleprof
