// The small sections of an index, which are JSON.
#pragma once

#include <string>
#include <vector>

#include "trace/machine.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// Where the records came from, and what the user said about them.
struct Origin {
    std::string trace_name;
    u64 trace_fingerprint = 0;  ///< 0 for a pipe.
    Machine machine;            ///< As described, with no setting applied and nothing inferred.
    u64 machine_checksum = 0;   ///< Of the file that described it.
    bool machine_was_named = false;
    std::vector<std::string> settings;
    std::vector<std::string> allocators;
    u64 mapping_checksum = 0;  ///< Of the mapping file that the text was read by, if any.
};

struct ThreadAnalysis {
    Cycle last_commit = unknown_cycle;
    /// Whether the ELF is this thread's program. In a trace of several, it may be another's.
    bool has_program = false;
    bool starts_at_entry = false;
    /// The name of the further ELF that it ran instead, which gives it lines and objects.
    std::string other_program;
};

/// The process that a replay follows, and how its loads compare with the memory rebuilt for it.
struct ReplayInfo {
    struct Member {
        u32 thread = 0;
        u64 first_record = ~u64{0};
        u64 last_record = 0;
    };

    u32 thread = 0;  ///< Its first.
    std::vector<Member> members;
    u64 first_record = 0;
    u64 last_record = 0;
    u64 loads_predicted = 0;
    u64 loads_revealing = 0;  ///< Of memory that was unknown until then.
    u64 loads_contradicted = 0;
};

/// What the derived sections were made from, and what holds for all of them.
struct AnalysisInfo {
    u64 elf_identity = 0;  ///< 0 with no ELF.
    std::string elf_name;
    u64 other_identities = 0;  ///< A sum over the further ELFs.
    bool has_debug_info = false;
    std::string debug_problem;  ///< As `ElfFile` has it.
    Machine machine;            ///< As the analysis used it.
    std::vector<ThreadAnalysis> threads;
    std::optional<ReplayInfo> replay;  ///< With an ELF only.
    Abilities tells;                   ///< The trace and the ELF together.
    /// Empty if causes come from re-timing. Else the simpler rule, as a phrase; `machine.core` is
    /// then empty too.
    std::string cause_rule;
};

std::string to_text(const TraceInfo& info);
std::string to_text(const Origin& origin);
std::string to_text(const AnalysisInfo& info);

/// These throw `DamagedIndex`.
void from_text(std::string_view text, TraceInfo& info);
void from_text(std::string_view text, Origin& origin);
void from_text(std::string_view text, AnalysisInfo& info);

}  // namespace cycleprof
