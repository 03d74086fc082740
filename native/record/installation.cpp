#include "record/installation.h"

#include "base/error.h"
#include "record/process.h"

namespace cycleprof {

Path installed(std::string_view name) {
    const Path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    Path path = prefix / CYCLEPROF_EXTENSION_DIR / name;
    if (!std::filesystem::exists(path))
        fail("{} is missing. Run scripts/build, or install cycleprof again.", path.string());
    return path;
}

Path find_gdb() {
    if (const std::optional<std::string> chosen = environment("CYCLEPROF_GDB")) {
        if (const std::optional<Path> found = find_program(*chosen)) return *found;
        fail("Cannot run {}, which CYCLEPROF_GDB names: there is no such program.", *chosen);
    }
    for (const char* name : {CYCLEPROF_GDB, "gdb-multiarch", "gdb"})
        if (const std::optional<Path> found = find_program(name)) return *found;
    fail("There is no GDB on PATH. Install gdb-multiarch, or set CYCLEPROF_GDB.");
}

}  // namespace cycleprof
