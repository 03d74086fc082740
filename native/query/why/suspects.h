#pragma once

#include "query/figures.h"
#include "query/why/why.h"

namespace cycleprof {

/// What stalls that are spread thinly over the code may have in common.
enum class Kinship : u8 { none, cold_code, warm_code, indirect_jumps, returns };

/// Some instructions that enough cycles of one cause are blamed on.
struct Suspect {
    BroadCause cause;
    ObjectId object = no_id;  ///< For `memory`.
    std::vector<OpId> ops;
    OpId worst = no_id;
    u64 cycles = 0;
    u64 line_count = 0;
    bool is_found_by_fills = false;
    Kinship kinship = Kinship::none;
    bool is_microcode = false;  ///< Its cycles are `base`: they go to one instruction's many ops.
};

const Figure& figure_of(BroadCause cause);

/// Its code is no suspect: all of it is one finding.
bool is_in_loader(const Index& index, OpId op);

/// Whether its line is in a header of the system's, and not inlined into one of the user's.
bool is_in_system_header(const Profile& profile, OpId op);
/// Whether it has a line that is in no header or library of the system's.
bool is_users_code(const Profile& profile, OpId op);

/// The cycles of `cause` that one op is to blame for, given its cost.
u64 cycles_of(BroadCause cause, const StaticOp& op, const Cost& cost);

/// The lines that reach `least` cycles, with an object each for `memory`. Then, of what is left,
/// the objects or functions that do, and the kinds of branch or of code.
std::vector<Suspect> find_suspects(Selection& selection, BroadCause cause, double least);

Kinship kinship_of(BroadCause cause, const StaticOp& op, const Cost& cost);

/// The divisions that a core does by a loop of micro-ops, if they reach `least` cycles.
std::vector<Suspect> find_microcoded_divisions(Selection& selection, double least);

/// The objects whose coherence fills are at least `share` of all fills, whatever they cost. Stores
/// wait for their lines after they commit, so sharing may stall little until there is more of it.
std::vector<Suspect> find_shared_objects(Selection& selection, double share);

}  // namespace cycleprof
