#pragma once

#include "program/program.h"

namespace cycleprof {

/// A function's parameter, and where it is at the function's entry.
struct Parameter {
    enum class Kind : u8 { other, signed_integer, unsigned_integer, boolean, real, pointer };

    std::string name;
    Kind kind = Kind::other;
    u64 size = 0;
    std::optional<Register> in_register;
    /// In unoptimised code, the slot that the prologue will store it in.
    std::optional<i64> from_cfa;

    /// A register's contents, as the type prints them. Nothing unless it is a scalar that fits one.
    [[nodiscard]] std::optional<std::string> text_of(u64 contents, const Isa& isa) const;
};

/// Of the function whose first instruction is `entry`; nothing if it has no debug information.
std::optional<std::vector<Parameter>> parameters_at(const Program& program, Address entry);

}  // namespace cycleprof
