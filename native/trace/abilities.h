#pragma once

#include <string>
#include <utility>

namespace cycleprof {

/// Whether a trace tells one kind of figure.
struct Ability {
    bool known = true;
    /// If it does not, what would add it, as a phrase: "add Exec to --debug-flags".
    std::string advice;

    static Ability unless(bool missing, std::string how_to_get_it) {
        return missing ? Ability{false, std::move(how_to_get_it)} : Ability{};
    }
    explicit operator bool() const { return known; }
};

/// What a trace can tell, beyond which instructions retired and when.
struct Abilities {
    Ability accesses;   ///< Which ops load and store.
    Ability addresses;  ///< Of all its accesses.
    Ability misses;     ///< Which loads missed. Without it, no cycle has the cause `memory`.
    Ability load_latencies;
    Ability mispredicts;  ///< Without it, no cycle has the cause `branch`.
    Ability flops;
    Ability values;  ///< Of registers.
    Ability stages;  ///< Fetch and dispatch at least. Without it, no cause is `frontend`.
    /// Without it, an instruction's commit is only estimated, and so is each line's time.
    Ability commit_times;
    /// The PCs and addresses of the ops that were thrown away.
    Ability wrong_paths;
    /// The trace marks none: a branch counts as one if the ops behind it were thrown away.
    bool mispredicts_are_inferred = false;
};

}  // namespace cycleprof
