#pragma once

#include "core.h"

/// Takes what Valgrind has added out of the program's environment, before its first instruction.
/// We replace no function, and so need nothing preloaded.
void restore_environment(Bool had_library_folder);
/// The value of that entry in the program's auxiliary vector, or 0.
UWord auxiliary_value(UWord key);
