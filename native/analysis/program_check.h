#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "base/progress.h"
#include "index/records.h"
#include "program/elf_file.h"

namespace cycleprof {

/// Whether one thread ran an ELF.
struct ThreadMatch {
    std::string mismatch;  ///< The first difference; empty if it did.
    bool starts_at_entry = false;
};

/// Holds every retired op against the ELF's instruction. Fails with the first difference unless
/// some thread ran this ELF.
std::vector<ThreadMatch> check_program(const Records& records, const ElfFile& elf,
                                       std::string_view simulated_isa, Progress& progress);

/// "the addi at 0x100 in main gives 0x5 in the trace, and 0x6 by the ELF".
std::string describe_difference(const ElfFile& elf, const StaticOp& op, std::string_view what,
                                u64 traced, u64 expected);

/// Shows `checker` each record with its values, until no thread can match any more.
template <typename Checker>
std::vector<ThreadMatch> run_check(Checker& checker, const Records& records, Progress& progress) {
    const size_t count = records.blocks().size();
    in_order<Block>(
        count,
        [&](Block& block, size_t number) { records.read(number, Block::with_values, block); },
        [&](const Block& block, size_t) {
            for (size_t at = 0; at < block.size(); ++at)
                checker.check(block.records[at], block.values[at]);
            return std::ranges::any_of(checker.matches(),
                                       [](const ThreadMatch& it) { return it.mismatch.empty(); });
        },
        [&](size_t number) { progress.update("Checking the ELF ", number, count); });
    return checker.matches();
}

}  // namespace cycleprof
