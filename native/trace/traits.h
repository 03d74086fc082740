#pragma once

#include <string>

#include "trace/abilities.h"

namespace cycleprof {

/// What all traces of one producer have in common. Shared code asks these, and never which
/// producer it was.
struct Traits {
    std::string reader;        ///< The row of readers.cpp that read the trace.
    std::string machine_file;  ///< In which it describes its machine; empty if it does not.
    /// It holds samples, and no records. Its ops are the places that the samples name.
    bool is_sampled = false;
    /// Each op comes with its registers and all their values. If not, it has at most one value,
    /// and the analysis completes it from the ELF.
    bool describes_ops = false;
    /// Its ops have their `encoding`, by which the ELF is checked.
    bool shows_encodings = false;
    /// Its stages are those of `Core`, so a core that nothing describes can be inferred from them.
    bool shows_core = false;
    /// Where no load misses, a `Timeline` keeps to its core nearly to the cycle.
    bool is_modelled_closely = false;
    bool atomics_bypass_caches = false;
    /// Each thread has memory of its own, even in the file of another core.
    bool threads_are_processes = false;
    /// It marks no misses: a load missed if it took longer than a hit does.
    bool misses_are_by_latency = false;
    /// A wrong path ends before the instruction whose fetch was still waiting for its line.
    bool hides_missed_fetches = false;
    /// Its caches go by physical addresses, so the sets that a page falls in are not known.
    bool hides_placement = false;
    /// Its times, misses and mispredicts are not measured: they come from the model of its machine.
    bool is_modelled = false;
    /// Its interludes have all that the system did and all waits, and it names the files that ran.
    bool is_complete = false;
    Ability store_timing;  ///< How long stores took, and whether they missed.

    /// Whether its code can only be where a static ELF says.
    [[nodiscard]] bool is_static() const { return describes_ops && !shows_encodings; }
    /// Its producer gave no times, so the analysis runs the model for them.
    [[nodiscard]] bool is_timed_later() const { return is_modelled && !is_complete; }
    [[nodiscard]] bool keeps_to_the_model() const { return is_modelled_closely || is_modelled; }
};

}  // namespace cycleprof
