#pragma once

#include <string>
#include <string_view>

namespace cycleprof {

struct SourcePath {
    std::string path;       ///< As the debug information has it.
    std::string full_path;  ///< Joined to the compilation's directory, with no "." or "..".

    /// Whether it belongs to the compiler or a library of the system's, and so not to the user.
    [[nodiscard]] bool is_system_header() const;
    /// Whether `name` is `full_path` or its last components.
    [[nodiscard]] bool answers_to(std::string_view name) const;
};

/// `directory` may be null.
SourcePath make_source_path(const char* path, const char* directory);

}  // namespace cycleprof
