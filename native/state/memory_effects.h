#pragma once

#include <optional>
#include <vector>

#include "isa/isa.h"
#include "state/registers.h"

namespace cycleprof {

/// What one op shows of memory, and does to it. Values are little-endian, of at most 8 bytes.
struct MemoryEffect {
    AddressRange range;
    std::optional<u64> before;  ///< As the op read it.
    bool changes = false;
    std::optional<u64> after;  ///< Unknown if it changes and this is empty.
    /// An atomic's result follows from the old value, which the op may have thrown away.
    bool needs_old_value = false;
};

/// Of a load, a store or an atomic whose address is known.
MemoryEffect effect_of_access(const Isa& isa, const StaticOp& op, const Execution& record,
                              const Values& values);

/// The value that an atomic leaves in place of `old`.
std::optional<u64> atomic_result(const StaticOp& op, const Values& values, u64 old);

/// Memory that a system call may have changed.
struct SystemWrite {
    AddressRange range;
    bool is_zero = false;
};

/// Follows one process's system calls. Of a call that it does not know, it distrusts whatever each
/// argument may point to.
class SystemCalls {
public:
    /// A larger write is kept as a `MemoryReset`, and not byte by byte.
    static constexpr u64 largest_small_write = 4096;

    explicit SystemCalls(const Isa& isa) : isa_(isa) {}

    /// `registers` are those from before the call's results.
    std::vector<SystemWrite> writes_of(const Registers& registers, const Values& values);

    static bool is_reset(const SystemWrite& write) {
        return write.is_zero || write.range.size > largest_small_write;
    }

private:
    const Isa& isa_;
    std::optional<u64> break_;
};

}  // namespace cycleprof
