// Holds the ops that a trace retired against the instructions of the files that it may have run.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "base/progress.h"
#include "index/records.h"
#include "program/module_map.h"

namespace cycleprof {

/// A claim that some threads had a file at some address.
struct Placement {
    std::vector<u16> code_spaces;
    LoadedFile file;
    std::string mismatch;  ///< The first difference that the check finds; empty if there is none.
};

inline constexpr const char* no_code_there = "it has no code where the trace runs";

/// Fails unless the trace could be one of this file, as far as its instruction set tells.
void require_same_isa(const Records& records, const ElfFile& elf, std::string_view simulated_isa);

/// Sets their mismatches. Those of one code space must not overlap.
void check_placements(const Records& records, std::span<Placement> placements, Progress& progress);

[[noreturn]] void refuse_file(const ElfFile& elf, std::string_view reason);

/// For each of a reader's ops, the position of the placement that reaches over it; else that of the
/// first one in its code space, which has no code there; else `no_id`.
std::vector<u32> placements_by_op(std::span<const StaticOp> ops,
                                  std::span<const Placement> placements);

/// "the addi at 0x100 in main gives 0x5 in the trace, and 0x6 by the ELF".
std::string describe_difference(LoadedFile file, const StaticOp& op, std::string_view what,
                                u64 traced, u64 expected);

/// Shows `checker` each record with its values, until no placement can match any more.
template <typename Checker>
void run_check(Checker& checker, const Records& records, std::span<const Placement> placements,
               Progress& progress) {
    const size_t count = records.blocks().size();
    in_order<Block>(
        count,
        [&](Block& block, size_t number) {
            records.read(number, Block::with_values | Block::without_timing, block);
        },
        [&](const Block& block, size_t) {
            for (size_t at = 0; at < block.size(); ++at)
                checker.check(block.records[at], block.values[at]);
            return std::ranges::any_of(placements,
                                       [](const Placement& it) { return it.mismatch.empty(); });
        },
        [&](size_t number) { progress.update("Checking the ELF ", number, count); });
}

}  // namespace cycleprof
