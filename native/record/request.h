#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "record/process.h"

namespace cycleprof {

/// What the user wants different from the simulator's configuration.
struct MachineChanges {
    /// Under names that every simulator has: "l1d.size" in bytes, "l2.latency" in cycles.
    std::map<std::string, u64, std::less<>> numbers;
    /// Under the simulator's own names, in the order given.
    std::vector<std::pair<std::string, std::string>> parameters;
    std::set<std::string, std::less<>> perfect;

    /// Reads `--set`'s and `--perfect`'s values.
    static MachineChanges parse(const Words& settings, const Words& perfect_parts);

    [[nodiscard]] std::optional<u64> find(std::string_view part, std::string_view property) const;
};

/// A cache's shape, which must have a whole power of two of sets.
struct CacheShape {
    u64 size;
    u64 ways;
    u64 line;

    /// With what `changes` say of `cache`. Every cache has the first one's line size.
    [[nodiscard]] CacheShape changed(std::string_view cache, const MachineChanges& changes) const;
    [[nodiscard]] u64 sets() const { return size / ways / line; }
    friend bool operator==(const CacheShape&, const CacheShape&) = default;
};

/// What perf is to sample.
struct Sampling {
    Words events;  ///< In perf's spelling, or "memory". Empty for the best that there are.
    std::optional<u64> frequency, period;
    std::optional<std::string> call_graph;
    std::optional<Path> data;  ///< Where to keep perf's own file.

    friend bool operator==(const Sampling&, const Sampling&) = default;
};

struct RecordRequest {
    std::string producer;
    Words command;  ///< The program and its arguments.
    std::optional<std::string> simulator;
    std::optional<Path> output;
    std::optional<Path> log;
    std::optional<Path> configuration;
    Words configuration_arguments;
    std::optional<u64> skip, warm_up, limit;
    MachineChanges changes;
    /// These are the model's alone. Its settings are as `apply_settings` takes them.
    std::optional<std::string> machine, function;
    Words model_settings;
    bool is_whole = false;
    Words allocators;
    bool skips_check = false;
    Sampling sampling;

    /// "prog 100 (onikiri, perfect l1d)"
    [[nodiscard]] std::string title() const;
};

/// Reads "1500", "10k", "2.5M" or "1G".
u64 parse_count(std::string_view option, std::string_view text);

}  // namespace cycleprof
