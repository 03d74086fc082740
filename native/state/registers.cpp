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
    for (Register name = first_float_register; op.zeroes_upper_lanes && name < first_upper_half;
         ++name)
        for (const size_t lane : {2, 3}) set(lane_of(name, lane), 0);
}

void Registers::write_lanes(const StaticOp& op, const Values& values) {
    if (op.result_count == 0 || !is_float_register(op.results[0]) || !values.has_result(0)) return;
    for (size_t lane = 0; lane < op.lanes; ++lane)
        set(lane_of(op.results[0], lane), values.results[lane]);
}

}  // namespace cycleprof
