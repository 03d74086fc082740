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

    void write_results(const StaticOp& op, const Values& values) {
        if (op.clobbered != 0 || op.clears_upper_halves) [[unlikely]]
            apply_side_effects(op);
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

    std::array<u64, register_count> values_{};
    std::array<bool, register_count> known_{};
};

/// The register contents that a store writes. Its sources are the data and then the base; a store
/// of the zero register has only the base.
std::optional<u64> stored_value(const StaticOp& op, const Values& values);

}  // namespace cycleprof
