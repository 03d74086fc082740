#pragma once

#include "isa/assembly.h"
#include "program/elf_file.h"

namespace cycleprof {

struct CodeLine {
    Address pc;
    Assembly assembly;
    bool accesses_memory = false;
    bool jumps = false;
    bool is_target = false;  ///< Of a jump in the same function.
};

/// As far as it can be decoded. Empty but for x86-64 and AArch64.
std::vector<CodeLine> disassemble_function(const ElfFile& elf, AddressRange code);

}  // namespace cycleprof
