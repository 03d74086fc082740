#pragma once

#include "query/figures.h"
#include "query/why/why.h"

namespace cycleprof {

/// Some instructions that enough cycles of one cause are blamed on.
struct Suspect {
    BroadCause cause;
    ObjectId object = no_id;  ///< For `memory`.
    std::vector<OpId> ops;
    OpId worst = no_id;
    u64 cycles = 0;
    u64 line_count = 0;
    bool is_found_by_fills = false;
};

const Figure& figure_of(BroadCause cause);

/// Its code is no suspect: all of it is one finding.
bool is_in_loader(const Index& index, OpId op);

/// The cycles of `cause` that one op is to blame for, given its cost.
u64 cycles_of(BroadCause cause, const StaticOp& op, const Cost& cost);

/// The lines that reach `least` cycles, with an object each for `memory`. Then, of what is left,
/// the objects or functions that do.
std::vector<Suspect> find_suspects(Selection& selection, BroadCause cause, double least);

/// The objects whose coherence fills are at least `share` of all fills, whatever they cost. Stores
/// wait for their lines after they commit, so sharing may stall little until there is more of it.
std::vector<Suspect> find_shared_objects(Selection& selection, double share);

}  // namespace cycleprof
