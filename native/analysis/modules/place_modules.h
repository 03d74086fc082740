#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "index/records.h"
#include "program/module_map.h"

namespace cycleprof {

/// An ELF that the user has named.
struct GivenFile {
    const Program* program;
    std::optional<Address> address;  ///< As in `NamedElf`.
    /// It was named for an earlier analysis, and may not belong with the present program.
    bool is_optional = false;
};

/// Threads that have the same files at the same addresses.
struct ProcessModules {
    u32 address_space = 0;
    std::vector<u16> code_spaces;
    u32 program = no_id;
    /// Those with a file: the program, then its libraries as they were loaded, then any others.
    std::vector<u32> modules;
    /// How many of the first of those are known to have been loaded with no other between them,
    /// which decides where their thread-local variables are.
    size_t in_load_order = 0;
    u32 loader = no_id;
    u32 unknown = no_id;  ///< The module of its code that is in no known file, if it has such.
};

struct ModuleLayout {
    ModuleMap modules;
    std::vector<ProcessModules> processes;
    std::vector<u32> process_of_thread;
    std::vector<ModuleLifetime> lifetimes;  ///< Empty unless the trace tells them.
    std::vector<std::string> problems;      ///< As `AnalysisInfo::module_problems`.

    [[nodiscard]] const ProcessModules& process_of(size_t thread) const {
        return processes[process_of_thread[thread]];
    }
    /// Of a process that has a module.
    [[nodiscard]] const Isa& isa_of(const ProcessModules& process) const {
        return *modules.file(process.modules.front()).elf().isa();
    }
};

/// Finds where each thread had the files that were given, of which the first is the user's program,
/// and the libraries that those need. Fails if no thread ran one that was given.
ModuleLayout place_modules(const Records& records, std::span<const GivenFile> given,
                           const Path& sysroot, std::string_view simulated_isa, Progress& progress);

}  // namespace cycleprof
