#pragma once

#include <vector>

#include "base/progress.h"
#include "index/records.h"
#include "program/elf_file.h"

namespace cycleprof {

/// Finds the threads that ran this ELF, and fails if none did. A thread did if each instruction
/// that it retired has the ELF's mnemonic and registers, each result, address and branch target
/// follows from the ELF's immediates, and each load of initial data gives the ELF's bytes.
std::vector<ThreadAnalysis> check_program(const Records& records, const ElfFile& elf,
                                          std::string_view simulated_isa, Progress& progress);

}  // namespace cycleprof
