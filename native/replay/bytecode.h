#pragma once

#include <optional>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

/// What a condition may look at. Each gives nothing for what is unknown.
class BytecodeInputs {
public:
    virtual ~BytecodeInputs() = default;
    virtual std::optional<u64> read_register(u64 number) = 0;
    virtual std::optional<u64> read_memory(AddressRange range) = 0;
    virtual std::optional<u64> read_variable(u64 number) = 0;
};

/// Runs one of GDB's agent expressions (appendix F of its manual). Gives nothing if that needs
/// something unknown, or is not one that we can run: GDB is then left to judge.
std::optional<u64> run_bytecode(std::string_view code, BytecodeInputs& inputs);

}  // namespace cycleprof
