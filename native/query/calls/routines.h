#pragma once

#include "query/profile.h"

namespace cycleprof {

/// What the user means by a function's name: a template's instances are one function.
struct FunctionChoice {
    std::string name;
    std::vector<u32> routines;  ///< Empty if none of its code is in the trace.
};

/// The function that answers to `name`: with or without its scopes, template arguments and
/// parameters, by its symbol, or after "FILE:" or "MODULE:". The user's program hides a library's
/// namesakes, and those the loader's and the kernel's, even with a function that never ran. An
/// indirect function means the version of it that ran. Nothing if there is none, and a failure if
/// there are several.
std::optional<FunctionChoice> find_function(const Profile& profile, std::string_view name);
/// Why what `find_function` gives may not be what the user means. Mostly empty.
std::string caveat_on_function(const Profile& profile, std::string_view name);

/// Nothing if the line never ran.
std::optional<FunctionChoice> function_of_line(const Profile& profile, const SourceLine& line);

/// The compiled function that holds `pc`.
FunctionChoice function_at(const Profile& profile, Location pc);

/// Of all functions that ran.
std::vector<std::string> function_names(const Profile& profile);

/// Its name, and where it is defined. An id past the table stands for code with no symbol.
Source source_of_routine(const Index& index, u32 routine);

/// Nothing with no debug information.
std::optional<SourceLine> definition_line(const Profile& profile, const FunctionChoice& function);

/// Each routine is in one of them.
std::vector<FunctionChoice> all_functions(const Index& index);

}  // namespace cycleprof
