#pragma once

#include <string>
#include <string_view>

namespace cycleprof {

std::string without_template_arguments(std::string_view name);

/// A demangled symbol without its return type, parameters and clone suffix; any other name as it
/// is.
std::string plain_function_name(std::string_view name);

/// Whether the user's `name` can mean `qualified`. Leading scopes and template arguments may be
/// left out.
bool answers_to(const std::string& qualified, std::string_view name);

/// Likewise of a function's symbol in C, C++, Rust or Fortran. A clone, or a parallel region that
/// OpenMP has split off, answers to its function's name.
bool symbol_answers_to(const std::string& symbol, std::string_view name);

}  // namespace cycleprof
