// The small sections of an index, which are JSON.
#pragma once

#include <string>
#include <vector>

#include "trace/machine.h"
#include "trace/module.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// An ELF file that the user has named beside the program.
struct NamedElf {
    std::string path;
    std::optional<Address> address;  ///< Of its lowest segment, if the user has said.

    friend bool operator==(const NamedElf&, const NamedElf&) = default;
};

/// Where the records came from, and what the user said about them.
struct Origin {
    std::string trace_name;
    u64 trace_fingerprint = 0;  ///< 0 for a pipe.
    Machine machine;            ///< As described, with no setting applied and nothing inferred.
    u64 machine_checksum = 0;   ///< Of the file that described it.
    bool machine_was_named = false;
    std::string machine_problem;  ///< Why the file beside the trace was not used.
    std::vector<std::string> settings;
    std::vector<std::string> allocators;
    u64 mapping_checksum = 0;  ///< Of the mapping file that the text was read by, if any.
    std::string sysroot;       ///< Absolute; empty for this machine's own root.
    std::optional<Address> program_address;  ///< As in `NamedElf`.
    std::vector<NamedElf> other_elves;
    /// These have sections of their own, and are not read with the rest.
    MachineFiles machine_files;
};

struct ThreadAnalysis {
    Cycle last_commit = unknown_cycle;
    /// Each from a commit to the start of the next window that it commits in, or the end of a wait.
    std::vector<Window> pauses;
    /// The module of the program that it ran, or `no_id`. In a trace of several programs, it may
    /// be another than the user's.
    u32 program = no_id;
    std::vector<u32> modules;  ///< All that its process had.
    /// Its first op is the first of its program, or of that program's loader.
    bool starts_at_entry = false;

    [[nodiscard]] bool runs_main_program() const { return program == main_module; }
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
    std::vector<Module> modules;
    std::vector<ModuleLifetime> lifetimes;  ///< Empty unless the trace tells them.
    /// Why the libraries that a program needs and that are not among those could not be used.
    std::vector<std::string> module_problems;
    /// It comes from an index of version 1, which looked for no libraries.
    bool is_migrated = false;
    bool runs_entry = false;     ///< The program's own first instruction is in the trace.
    u64 timed_instructions = 0;  ///< Each once, whatever its window's weight.
    bool has_debug_info = false;
    std::string debug_problem;  ///< As `ElfFile` has it.
    Machine machine;            ///< As the analysis used it.
    std::vector<ThreadAnalysis> threads;
    std::optional<ReplayInfo> replay;  ///< With an ELF only.
    Abilities tells;                   ///< The trace and the ELF together.
    /// Empty if causes come from re-timing. Else the simpler rule, as a phrase.
    std::string cause_rule;
    /// Whether the run can be simulated on `machine`, and if so the cycles that it takes there.
    Ability can_simulate{
        false, "an older cycleprof made this index; delete it, and index the trace again"};
    u64 modelled_cycles = 0;
};

std::string to_text(const TraceInfo& info);
std::string to_text(const Origin& origin);
std::string to_text(const AnalysisInfo& info);

/// These throw `DamagedIndex`.
void from_text(std::string_view text, TraceInfo& info);
void from_text(std::string_view text, Origin& origin);
void from_text(std::string_view text, AnalysisInfo& info);

}  // namespace cycleprof
