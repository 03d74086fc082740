// From the addresses and source files that the user names, to the modules that have them.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "query/profile.h"

namespace cycleprof {

/// Of the modules in the user's program's process, the one whose file has something there.
std::optional<u32> module_holding(const Profile& profile, Address address);

/// The code at an address as reports show it, in the module of this name, or in any if that is
/// empty. `shown` has what they show for each op, unless that is its PC. Nothing if there is none.
std::optional<Location> locate(const Profile& profile, std::string_view module, Address address,
                               std::span<const u64> shown = {});

/// The program if it has a source file of this name, else a module that has, else the program.
LoadedFile file_with_source(const Profile& profile, std::string_view name);

/// The instructions that start in `code`, for where GDB has not read the file. An instruction that
/// cannot be decoded ends them, unless an op shows where a later one starts.
std::map<Address, std::string> instruction_texts(const Profile& profile, CodeSpan code);

/// Whether it is in the program, or in a library that is not the system's.
bool is_users_line(const Profile& profile, const SourceLine& line);

}  // namespace cycleprof
