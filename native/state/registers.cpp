#include "state/registers.h"

#include <bit>

namespace cycleprof {

void Registers::apply_side_effects(const StaticOp& op) {
    constexpr Register to_upper_half = first_upper_half - first_float_register;
    for (u64 left = op.clobbered; left != 0; left &= left - 1) {
        const auto name = static_cast<Register>(std::countr_zero(left));
        forget(name);
        if (name >= first_float_register) forget(name + to_upper_half);
    }
    for (size_t slot = 0; op.clears_upper_halves && slot < op.result_count; ++slot)
        if (op.results[slot] >= first_float_register && op.results[slot] < first_upper_half)
            set(op.results[slot] + to_upper_half, 0);
}

std::optional<u64> stored_value(const StaticOp& op, const Values& values) {
    if (op.source_count < 2) return 0;
    return values.has_source(0) ? std::optional(values.sources[0]) : std::nullopt;
}

}  // namespace cycleprof
