// What an ELF file holds for the dynamic loader.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "program/elf_file.h"

namespace cycleprof {

struct Dependencies {
    std::string own_name;  ///< That other files ask for it by; empty unless it is a library.
    std::vector<std::string> needed;
    std::vector<std::string> folders;  ///< To look in first. They may hold "$ORIGIN".
    bool is_program = false;           ///< It is marked as one, though it is movable.
};
Dependencies dependencies_of(const ElfImage& elf);

/// The entries of its PLT, each with the name of the function that it leads to, in the order of
/// their addresses. A static program has none.
std::vector<NamedRange> plt_entries(const ElfFile& elf);

/// The variables that it defines for all files. Of several with one name, all use the first that
/// was loaded; so a program that is not position-independent has copies of its libraries'.
std::vector<NamedRange> exported_variables(const ElfImage& elf);

/// Where the loader stores a function's address for this file, from the start of its image.
std::vector<u64> pointer_slots(const ElfImage& elf, std::string_view function);

/// The offsets in the file of its indirect functions, such as glibc's `memcpy` and `sin`. The code
/// there is not the function: it runs once, and returns the function's address.
std::vector<u64> resolver_offsets(const ElfImage& elf);

}  // namespace cycleprof
