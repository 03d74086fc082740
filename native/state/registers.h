#pragma once

#include <array>
#include <optional>

#include "trace/record.h"

namespace cycleprof {

/// One thread's registers. Each is unknown until an op writes it, or reads it and so reveals it.
class Registers {
public:
    [[nodiscard]] std::optional<u64> get(Register name) const {
        return known_[name] ? std::optional(values_[name]) : std::nullopt;
    }

    void set(Register name, u64 value) {
        values_[name] = value;
        known_[name] = true;
    }

    /// Learns what the op is about to read.
    void reveal_sources(const StaticOp& op, const Values& values) {
        for (size_t slot = 0; slot < op.source_count; ++slot)
            if (values.has_source(slot)) set(op.sources[slot], values.sources[slot]);
    }

    void forget(Register name) { known_[name] = false; }

    void apply(const SetRegisters& change) {
        for (size_t at = 0; at < change.names.size(); ++at)
            set(change.names[at], change.values[at]);
    }

    void write_results(const StaticOp& op, const Values& values) {
        if (op.clobbered != 0 || op.clears_upper_halves || op.zeroes_upper_lanes) [[unlikely]]
            apply_side_effects(op);
        if (op.lanes != 0) return write_lanes(op, values);
        for (size_t slot = 0; slot < op.result_count; ++slot) {
            // The micro-ops that prepare a system call pass their scratch through a register that
            // the program sees unchanged.
            if (!values.has_result(slot) && op.op_class == OpClass::system && !op.is_decoded)
                continue;
            values_[op.results[slot]] = values.results[slot];
            known_[op.results[slot]] = values.has_result(slot);
        }
    }

private:
    void apply_side_effects(const StaticOp& op);
    void write_lanes(const StaticOp& op, const Values& values);

    std::array<u64, register_count> values_{};
    std::array<bool, register_count> known_{};
};

/// The register contents that a store writes. Its sources are the data and then the base; a store
/// of the zero register has only the base. But see `StaticOp::is_recorded`.
inline std::optional<u64> stored_value(const StaticOp& op, const Values& values) {
    if (op.result_count != 0 && op.results[0] == data_register)
        return values.has_result(0) ? std::optional(values.results[0]) : std::nullopt;
    if (op.source_count < 2) return 0;
    return values.has_source(0) ? std::optional(values.sources[0]) : std::nullopt;
}

}  // namespace cycleprof
