#pragma once

#include <map>

#include "program/module_map.h"
#include "samples/tables.h"

namespace cycleprof {

/// Finds the ELF file of each module: one that the user gave, the one at its path in the sysroot or
/// here, or the copy in perf's cache. It takes none that can be told from the one that ran.
class Binaries {
public:
    /// It opens files through `modules`.
    Binaries(const SampleTables& tables, const ModuleMap& modules);

    /// Fails unless it is one of the modules.
    void give(const Program& program);
    /// Null if there is none.
    const Program* of(u32 module);

    /// Where a site is in its module's file; nothing if that cannot be told.
    std::optional<Address> address_of(const Site& site, const ElfFile& elf);

    /// Sentences on the files that could not be used, or not be checked.
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    /// Why `elf` is not the module's file; empty if it may be.
    std::string objection(u32 module, const ElfFile& elf);
    const Program* search(u32 module);
    void adopt(u32 module, const Program& program);
    [[nodiscard]] Path cached_copy(u32 module) const;
    [[nodiscard]] std::string sampled_files() const;

    const SampleTables& tables_;
    const ModuleMap& modules_;
    std::vector<std::vector<u32>> sites_;  ///< By module.
    std::map<u32, const Program*> found_;

    /// The starts of each file's functions, by the names that perf gives them.
    std::map<u64, std::multimap<std::string, Address>> starts_;
    std::vector<std::string> missing_, changed_, unchecked_;
};

}  // namespace cycleprof
