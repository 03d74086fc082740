#include "program/module_map.h"

#include "base/error.h"
#include "program/libraries.h"

namespace cycleprof {
bool is_file_of(const Module& module, const ElfFile& elf) {
    return elf.identity() == module.identity ||
           (!module.build_id.empty() && elf.build_id() == module.build_id);
}

std::optional<Decoded> LoadedFile::describe(Address pc) const {
    const std::string_view code = bytes_at(pc);
    return code.empty() ? std::nullopt
                        : elf().isa()->describe(code, pc, elf().is_thumb(in_file(pc)));
}

ModuleMap::ModuleMap(std::span<const Module> modules, Path sysroot,
                     std::span<const Program* const> given)
    : sysroot_(std::move(sysroot)),
      modules_(modules.begin(), modules.end()),
      programs_(modules.size()) {
    for (size_t id = 0; id < modules.size(); ++id)
        for (const Program* program : given)
            if (program != nullptr && !programs_[id] && modules[id].identity != 0 &&
                is_file_of(modules[id], program->elf()))
                programs_[id] = program;
}

const Program& ModuleMap::open(const Path& path) const {
    std::unique_ptr<Program>& program = opened_[path];
    if (!program) program = std::make_unique<Program>(path, sysroot_);
    return *program;
}

u32 ModuleMap::add(LoadedFile file, Module::Kind kind) {
    const ElfFile& elf = file.elf();
    for (u32 id = 0; id < size(); ++id)
        if (modules_[id].identity == elf.identity() && modules_[id].bias == file.bias) return id;
    const Path path = std::filesystem::absolute(elf.path()).lexically_normal();
    const u32 id =
        add({.kind = kind,
             .name = path.filename(),
             .path = path,
             .build_id = elf.build_id(),
             .identity = elf.identity(),
             .is_system = kind != Module::Kind::program &&
                          (kind == Module::Kind::kernel || is_system_library(path, sysroot_)),
             .bias = file.bias,
             .extent = file.extent()});
    programs_[id] = file.program;
    return id;
}

u32 ModuleMap::add(Module module) {
    if (size() == most_modules)
        fail("The run has more than {} modules, which is our limit.", most_modules);
    modules_.push_back(std::move(module));
    programs_.emplace_back(nullptr);
    return static_cast<u32>(size() - 1);
}

const Program* ModuleMap::open_if_it_is(const Module& module, const Path& path) const {
    try {
        const bool is_it = module.identity != 0 && file_starts_with(path, "\177ELF") &&
                           is_file_of(module, open(path).elf());
        return is_it ? &open(path) : nullptr;
    } catch (const Error&) {
        return nullptr;
    }
}

LoadedFile ModuleMap::file(u32 module) const {
    const Module& it = modules_[module];
    std::optional<const Program*>& program = programs_[module];
    if (!program) program = open_if_it_is(it, it.path);
    return {*program, it.bias};
}

u32 ModuleMap::find(Address address, std::span<const u32> among) const {
    for (const u32 id : among)
        if (modules_[id].identity != 0 && modules_[id].extent.contains(address)) return id;
    return no_id;
}

std::vector<Segment> ModuleMap::image(std::span<const u32> modules) const {
    std::vector<Segment> segments;
    for (const u32 module : modules) {
        const LoadedFile loaded = file(module);
        if (!loaded) continue;
        for (Segment segment : loaded.elf().segments()) {
            segment.range = loaded.in_process(segment.range);
            // A kernel has run since long before the process, so its data is not as in its file.
            const bool is_known =
                !segment.writable || modules_[module].kind != Module::Kind::kernel;
            if (is_known) segments.push_back(segment);
        }
    }
    return segments;
}

std::vector<Segment> ModuleMap::image(std::span<const ModuleLifetime> lifetimes) const {
    std::vector<Segment> segments;
    for (const auto& [module, lifetime] : lifetimes)
        for (const Segment& segment : image(std::span(&module, 1)))
            segments.emplace_back(segment).since = lifetime.from;
    std::ranges::stable_sort(segments, {}, &Segment::since);
    return segments;
}

NamedCode ModuleMap::code_named(u32 module, std::string_view name) const {
    const LoadedFile loaded = file(module);
    const NamedCode in_file = loaded ? loaded.elf().code_named(name) : NamedCode{};
    NamedCode code{.is_indirect = in_file.is_indirect};
    for (const Address start : in_file.starts) code.starts.insert(loaded.in_process(start));
    const auto seen = modules_[module].versions.find(std::string(name));
    if (seen == modules_[module].versions.end()) return code;
    // What was seen is better than what the names of glibc's versions suggest.
    code = {.is_indirect = true};
    for (const u64 start : seen->second) code.starts.insert(loaded.in_process(Address{start}));
    return code;
}

}  // namespace cycleprof
