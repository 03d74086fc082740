#include "program/source_path.h"

#include <algorithm>

#include "base/file.h"

namespace cycleprof {

bool SourcePath::is_system_header() const {
    const auto holds = [&](std::string_view part) {
        return full_path.find(part) != std::string::npos;
    };
    const auto toolchain_parts = {"/include/c++/", "/lib/gcc/",     "/lib/gcc-cross/",
                                  "/lib/clang/",   "/usr/include/", "-elf/include/",
                                  "-gnu/include/", "/rustc/",       "/usr/src/rustc-",
                                  "/lib/rustlib/", "/rust/deps/",   "/cargo/registry/"};
    const bool is_installed = full_path.starts_with("/usr/") && !full_path.starts_with("/usr/src/");
    return (is_installed && holds("/include/")) || std::ranges::any_of(toolchain_parts, holds);
}

bool SourcePath::answers_to(std::string_view name) const {
    std::string wanted = Path(name).lexically_normal().string();
    while (wanted.starts_with("../")) wanted.erase(0, 3);
    return name == path || full_path == wanted || full_path.ends_with("/" + wanted);
}

SourcePath make_source_path(const char* path, const char* directory) {
    const Path folder = directory == nullptr ? "" : directory;
    // libdw has already put a relative compilation directory before the files that are in it.
    const bool is_joined = std::string_view(path).starts_with(folder.string() + "/");
    return {path, (is_joined ? Path(path) : folder / path).lexically_normal().string()};
}

}  // namespace cycleprof
