// Debug information outside the program: a separate debug file, split units, and dwz's common file.
#pragma once

#include <elfutils/libdwfl.h>

#include <string>

namespace cycleprof {

/// libdw's search for a separate debug file, less its guess at NAME.debug where neither a link nor
/// a build ID could show that to be another build's.
int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                    const char* file_name, const char* link, GElf_Word link_checksum, char** found);

/// Opens all such files of `program`, whose debug information is `dwarf` or null, and makes them
/// safe from being rewritten. Returns what is missing and the cure, as a sentence that follows the
/// program's name; empty if nothing is.
std::string open_debug_files(Elf* program, Dwarf* dwarf);

}  // namespace cycleprof
