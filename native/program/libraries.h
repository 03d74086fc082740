// Finds the files of the libraries that a program needs, as its loader would have.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "program/module_map.h"

namespace cycleprof {

struct NeededLibrary {
    std::string name;
    const Program* file = nullptr;  ///< Null if none was found.
    bool is_loader = false;
};

/// The problem of one that has no file, as an index keeps it.
inline std::string not_found(const NeededLibrary& library) {
    return library.name + " was not found";
}

/// Those that `program` needs, and that they need, in the order that they are loaded; and last the
/// loader. One of `given` that has a library's name stands for it. The others are opened in
/// `modules`.
std::vector<NeededLibrary> find_libraries(const Program& program,
                                          std::span<const Program* const> given,
                                          ModuleMap& modules);

/// The file that a process whose root is `root` has at `path`: an absolute link starts there again.
Path in_sysroot(const Path& root, const Path& path);

/// Whether a file is a program, and not a library or a kernel.
bool is_program(const ElfImage& elf);
/// Whether a file that is loaded there is a kernel.
bool is_kernel_at(const ElfImage& elf, Address start);
/// By its file's name.
bool is_loader(std::string_view name);
/// Whether it came with the system or the compiler, so that its lines are not the user's own.
bool is_system_library(const Path& path, const Path& sysroot);

}  // namespace cycleprof
