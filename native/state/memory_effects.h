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

/// The same of any access, in parts of at most 8 bytes. `registers` are from before its results.
template <typename Take>
void for_each_effect(const Isa& isa, const StaticOp& op, const Execution& record,
                     const Values& values, const Registers& registers, Take take) {
    if (op.access == Access::none || !record.is(Record::has_address)) return;
    if (!op.is_recorded) return take(effect_of_access(isa, op, record, values));
    for (size_t lane = 0; lane < max_lanes && lane * sizeof(u64) < op.access_size; ++lane) {
        const u64 offset = lane * sizeof(u64);
        MemoryEffect effect{
            .range = {record.address + offset, std::min(op.access_size - offset, sizeof(u64))},
            .changes = op.access != Access::load};
        if (op.access != Access::store) effect.before = values.results[lane];
        if (op.access == Access::atomic) effect.after = values.results[1];
        if (op.access == Access::store)
            effect.after = lane == 0              ? stored_value(op, values)
                           : op.result_count != 0 ? values.results[lane]
                                                  : registers.get(lane_of(op.sources[0], lane));
        take(effect);
    }
}

/// The value that an atomic leaves in place of `old`.
std::optional<u64> atomic_result(const StaticOp& op, const Values& values, u64 old);

/// Follows one process's system calls. Of a call that it does not know, it distrusts whatever each
/// argument may point to.
class SystemCalls {
public:
    /// A larger write is kept as a `MemoryReset`, and not byte by byte.
    static constexpr u64 largest_small_write = 4096;

    explicit SystemCalls(const Isa& isa) : isa_(isa) {}

    /// `registers` are those from before the call's results.
    std::vector<ResetMemory> writes_of(const Registers& registers, const Values& values);

    static bool is_reset(const ResetMemory& write) {
        return write.contents != Contents::unknown || write.range.size > largest_small_write;
    }

private:
    const Isa& isa_;
    std::optional<u64> break_;
};

}  // namespace cycleprof
