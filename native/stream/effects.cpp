#include "stream/effects.h"

#include <algorithm>

namespace cycleprof {

Effects::Effects(const DescribedInstruction& described, bool zeroes_upper_lanes)
    : zeroes_upper_lanes_(zeroes_upper_lanes) {
    constexpr u8 address_size = sizeof(u64);
    for (const auto& [kind, size, name, at] : described.slots) {
        if (kind == slot_load) loads_.push_back({at, size, address_size});
        if (kind == slot_store) stores_.push_back({at, size, address_size});
        if (kind == slot_atomic)
            stores_.push_back({at, size, static_cast<u8>(address_size + size)});
        if (kind == slot_integer) integers_.push_back({at, name, 1});
        if (kind == slot_vector)
            vectors_.push_back({at, static_cast<Register>(first_float_register + name),
                                static_cast<u8>(size / sizeof(u64))});
    }
    has_vectors_ = zeroes_upper_lanes_ || !vectors_.empty();
}

void Effects::append(const Effects& later, u16 offset) {
    for (const Access& it : later.loads_) loads_.emplace_back(it).at += offset;
    for (const Access& it : later.stores_) stores_.emplace_back(it).at += offset;
    if (later.zeroes_upper_lanes_)
        for (Result& it : vectors_) it.lanes = std::min<u8>(it.lanes, 2);
    const auto overwrite = [offset](std::vector<Result>& all, const Result& it) {
        std::erase_if(all,
                      [&](Result old) { return old.name == it.name && old.lanes <= it.lanes; });
        all.emplace_back(it).at += offset;
    };
    for (const Result& it : later.integers_) overwrite(integers_, it);
    for (const Result& it : later.vectors_) overwrite(vectors_, it);
    zeroes_upper_lanes_ |= later.zeroes_upper_lanes_;
    has_vectors_ |= later.has_vectors_;
}

void Effects::write_vectors(const char* values, RegisterFile& registers) const {
    if (zeroes_upper_lanes_) zero_upper_lanes(registers);
    for (const Result& it : vectors_)
        for (size_t lane = 0; lane < it.lanes; ++lane)
            registers[lane_of(it.name, lane)] = number_at(values + it.at + lane * sizeof(u64));
}

void zero_upper_lanes(RegisterFile& registers) {
    for (const size_t lane : {2, 3})
        std::fill_n(&registers[lane_of(first_float_register, lane)], stream_vector_registers, 0);
}

}  // namespace cycleprof
