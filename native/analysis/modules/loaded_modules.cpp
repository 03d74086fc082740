#include "analysis/modules/loaded_modules.h"

#include <algorithm>

#include "base/error.h"
#include "program/libraries.h"

namespace cycleprof {
namespace {

const Program* file_that_ran(const Module& module, std::span<const GivenFile> given,
                             const ModuleMap& map) {
    for (const GivenFile& file : given)
        if (is_file_of(module, file.program->elf())) return file.program;
    for (const Path& path : {Path(module.path), in_sysroot(map.sysroot(), module.path)})
        if (const Program* found = map.open_if_it_is(module, path)) return found;
    return nullptr;
}

}  // namespace

ModuleLayout open_loaded_modules(const TraceInfo& trace, std::span<const GivenFile> given,
                                 const Path& sysroot) {
    std::vector<Loading> loadings = trace.loadings;
    const auto is_program = [](const Loading& it) {
        return it.module.kind == Module::Kind::program;
    };
    std::ranges::stable_partition(loadings, is_program);
    if (loadings.empty() || !is_program(loadings.front()))
        fail("The program's file could not be read while it ran. Was it deleted, or replaced?");
    const Module& program = loadings.front().module;
    if (!given.empty() && !is_file_of(program, given.front().program->elf()))
        fail("{} is not the program that was recorded, {}. Was it rebuilt? Record it again.",
             given.front().program->elf().path().string(), program.path);

    ModuleLayout layout{ModuleMap(sysroot), {{.code_spaces = {0}, .program = main_module}}};
    layout.process_of_thread.resize(trace.threads.size());
    ProcessModules& process = layout.processes.front();
    for (const auto& [module, lifetime, is_at_start] : loadings) {
        const Program* file = file_that_ran(module, given, layout.modules);
        if (file == nullptr || file->elf().isa() == nullptr) {
            const std::string problem = module.path + " is gone, or is not the build that ran";
            if (&module == &program) fail("{}. Give the ELF that did.", problem);
            layout.problems.push_back(problem);
            continue;
        }
        const u32 id = layout.modules.add({file, module.bias}, module.kind);
        layout.lifetimes.push_back({id, lifetime});
        if (id < process.modules.size()) continue;
        process.modules.push_back(id);
        if (is_at_start && layout.problems.empty()) process.in_load_order = process.modules.size();
        if (module.kind == Module::Kind::loader) process.loader = id;
    }
    return layout;
}

}  // namespace cycleprof
