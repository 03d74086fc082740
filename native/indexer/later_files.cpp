#include "indexer/later_files.h"

#include <sys/stat.h>

#include "analysis/analyse.h"
#include "program/libraries.h"

namespace cycleprof {
namespace {

/// By the time of its last change of status, since a package's files keep their own dates.
bool came_after(const Path& path, const Records& records) {
    struct stat file {};
    struct stat index {};
    return stat(path.c_str(), &file) == 0 && stat(records.file().path().c_str(), &index) == 0 &&
           std::tie(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) >
               std::tie(index.st_mtim.tv_sec, index.st_mtim.tv_nsec);
}

}  // namespace

bool has_new_debug_files(const AnalysisInfo& info, const Records& records, bool reads_all) {
    const ModuleMap modules(info.modules, records.origin().sysroot, {});
    for (u32 id = main_module + 1; id < modules.size(); ++id) {
        const std::string& build = modules[id].build_id;
        const auto is_new_under = [&](const Path& root) {
            return build.size() > 2 &&
                   came_after(root / "usr/lib/debug/.build-id" / build.substr(0, 2) /
                                  (build.substr(2) + ".debug"),
                              records);
        };
        if ((reads_all || is_new_under("/") || is_new_under("/" / modules.sysroot())) &&
            modules.file(id) && modules.file(id).elf().identity() != modules[id].identity)
            return true;
    }
    return false;
}

bool has_new_libraries(const AnalysisInfo& info, const Records& records, const Program& program) {
    if (info.module_problems.empty() ||
        std::ranges::count(info.modules, Module::Kind::unknown, &Module::kind) == 0)
        return false;
    ModuleMap opened(records.origin().sysroot);
    for (const NeededLibrary& library : find_libraries(program, {}, opened)) {
        if (library.file == nullptr) continue;
        const ElfFile& elf = library.file->elf();
        if (std::ranges::count(info.module_problems, not_found(library)) != 0 ||
            (std::ranges::count(info.modules, elf.identity(), &Module::identity) == 0 &&
             came_after(elf.path(), records)))
            return true;
    }
    return false;
}

}  // namespace cycleprof
