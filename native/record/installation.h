#pragma once

#include <string_view>

#include "base/file.h"

namespace cycleprof {

constexpr std::string_view gdb_script = "cycleprof-gdb.py";

/// A file or folder that is installed with the program. Fails if it is missing.
Path installed(std::string_view name);

/// The GDB that the environment names, else the one that the extension was built for, else one on
/// PATH. Fails if there is none.
Path find_gdb();

}  // namespace cycleprof
