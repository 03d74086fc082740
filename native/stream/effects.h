#pragma once

#include <span>

#include "stream/items.h"
#include "trace/static_op.h"

namespace cycleprof {

using RegisterFile = std::array<u64, register_count>;

/// Where the accesses and the last contents of registers lie among the values of some
/// instructions, for following them without making records.
class Effects {
public:
    struct Access {
        u16 at;  ///< Of its address.
        u8 size;
        u8 to_data;
    };

    Effects() = default;
    Effects(const DescribedInstruction& described, bool zeroes_upper_lanes);
    /// Adds those of a later instruction, whose values start at `offset`.
    void append(const Effects& later, u16 offset);

    [[nodiscard]] std::span<const Access> loads() const { return loads_; }
    [[nodiscard]] std::span<const Access> stores() const { return stores_; }

    [[gnu::always_inline]] void write_registers(const char* values, RegisterFile& registers) const {
        for (const Result& it : integers_) registers[it.name] = number_at(values + it.at);
        if (has_vectors_) write_vectors(values, registers);
    }

private:
    struct Result {
        u16 at;
        Register name;
        u8 lanes;
    };

    void write_vectors(const char* values, RegisterFile& registers) const;

    std::vector<Access> loads_;
    std::vector<Access> stores_;
    std::vector<Result> integers_;
    bool has_vectors_ = false;
    bool zeroes_upper_lanes_ = false;  ///< Before `vectors_` are written.
    std::vector<Result> vectors_;
};

void zero_upper_lanes(RegisterFile& registers);

}  // namespace cycleprof
