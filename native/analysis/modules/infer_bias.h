// Works out where a file was loaded, from the jumps that a trace takes.
//
// A loader moves a file by whole pages. So if the trace jumps 86 bytes back from an address that
// ends in 0x4c2, the file must have a jump of just that distance at 0x4c2 in one of its pages. Each
// page that has one suggests a bias, and the rest of the trace's instructions then vote on it.
#pragma once

#include <span>
#include <vector>

#include "base/progress.h"
#include "index/records.h"
#include "program/module_map.h"

namespace cycleprof {

/// An instruction that ran, and one that came straight after it: a distant one, if any did.
struct Succession {
    Address pc;
    Address next;

    friend auto operator<=>(const Succession&, const Succession&) = default;
};

/// By code space, each in the order of its PCs. It takes a pass over the records.
std::vector<std::vector<Succession>> find_successions(const Records& records, Progress& progress);

struct Fit {
    u64 bias;
    u64 jumps;  ///< That go where the file says.

    /// No other file could fit as well by chance, or by having the same start-up code.
    [[nodiscard]] bool is_certain() const { return jumps >= 32; }
};

/// The biases at which most of those of `seen` that fall into the file agree with it, the best
/// first.
std::vector<Fit> find_fits(const Program& program, std::span<const Succession> seen);
/// Nothing unless it is one of those.
std::optional<Fit> fit_of(LoadedFile file, std::span<const Succession> seen);

}  // namespace cycleprof
