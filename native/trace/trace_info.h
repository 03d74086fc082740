#pragma once

#include <map>
#include <string>
#include <vector>

#include <optional>
#include "base/types.h"
#include "trace/module.h"
#include "trace/traits.h"
#include "trace/windows.h"

namespace cycleprof {

inline constexpr size_t max_threads = 1024;

struct ThreadInfo {
    u32 id = 0;             ///< The trace's own number for it.
    u32 address_space = 0;  ///< Threads with the same number share their memory.
    u32 core = 0;           ///< Threads with the same number share their first-level cache.
    std::string name;       ///< The trace's own, such as "system.cpu1"; it may have none.
    /// Its first fetch, if it starts after the trace does. The cycles before are unattributed.
    Cycle first_cycle = unknown_cycle;
    /// The position of the first thread that the reader knows to have the same code at the same
    /// addresses. It gives such threads the same ops.
    u16 code_space = 0;
};

/// What a reader learns of the trace as a whole.
struct TraceInfo {
    std::string format;
    std::string producer;
    Traits traits;
    Cycle first_cycle;
    Cycle last_cycle;
    /// From `first_cycle` to `last_cycle`. A reader leaves it empty if that is one of weight 1.
    std::vector<Window> windows;
    std::vector<ThreadInfo> threads;

    std::vector<Loading> loadings;  ///< In their order, if `Traits::is_complete`.
    u64 warm_up_instructions = 0;
    u64 unseen_instructions = 0;  ///< That ran, and have no record or only a glimpsed one.
    std::optional<u64> system_calls;
    std::string timed_function;  ///< If only its calls are timed.
    bool is_estimated = false;   ///< Its windows are samples of a longer run.
    u64 slices = 0;              ///< That it was combined from, each with the user's weight.
    u64 cycles_error = 0;        ///< Of such a run's `span`, 19 times in 20.
    int fatal_signal = 0;        ///< That ended the program.
    u64 flushed_ops = 0;
    bool counts_flushes = true;
    u64 unfinished_ops = 0;
    u64 ticks_per_cycle = 0;  ///< 0 if the trace itself counts in cycles.
    /// A core's requests to its cache, and those for which the cache's own line was found.
    u64 cache_requests = 0;
    u64 joined_requests = 0;
    /// By the trace alone. `AnalysisInfo::tells` has what the ELF adds.
    Abilities tells;

    bool reaches_exit = false;  ///< The program's exit is in the trace.
    bool starts_late = false;   ///< It is a slice, and the simulator counted what came before too.
    u64 holes = 0;              ///< The places where a part of it is missing.
                                /// How the text shows that it was cut off; empty if it does not.
    std::string cut;

    /// How far one of our totals may rightly be from the simulator's counter, and why.
    struct Leeway {
        u64 most = 0;
        std::string reason;
    };
    /// By the names of `Machine::counters`.
    std::map<std::string, Leeway> leeway;
    /// Sentences that the user should read before trusting the figures.
    std::vector<std::string> caveats;
    /// Well-formed lines that tell us nothing, by their kind. They are no cause for a warning.
    std::map<std::string, u64> unused_lines;

    struct SkippedLines {
        u64 count = 0;
        u64 first_line = 0;
    };
    /// By what was wrong with them.
    std::map<std::string, SkippedLines> skipped;

    /// The cycles that the run is taken to have had.
    [[nodiscard]] u64 span() const { return weighted_cycles(windows, first_cycle, last_cycle); }
};

}  // namespace cycleprof
