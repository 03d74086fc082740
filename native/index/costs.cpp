#include "index/costs.h"

namespace cycleprof {

AccessCost& AccessCost::operator+=(const AccessCost& other) {
    loads += other.loads;
    stores += other.stores;
    atomics += other.atomics;
    load_misses += other.load_misses;
    stall_cycles += other.stall_cycles;
    for (size_t kind = 0; kind < fill_kind_count; ++kind) fills[kind] += other.fills[kind];
    return *this;
}

Cost& Cost::operator+=(const Cost& other) {
    base_ticks += other.base_ticks;
    stall += other.stall;
    for (size_t cause = 0; cause < cause_count; ++cause)
        causes.cycles[cause] += other.causes.cycles[cause];
    caused += other.caused;
    micro_ops += other.micro_ops;
    instructions += other.instructions;
    mispredicts += other.mispredicts;
    flops += other.flops;
    access += other.access;
    return *this;
}

}  // namespace cycleprof
