#include "installation.h"

#include "base/error.h"

namespace cycleprof {

Path installed(std::string_view name) {
    const Path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    Path path = prefix / CYCLEPROF_EXTENSION_DIR / name;
    if (!std::filesystem::exists(path))
        fail("{} is missing. Run scripts/build, or install cycleprof again.", path.string());
    return path;
}

}  // namespace cycleprof
