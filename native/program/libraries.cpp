#include "program/libraries.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "isa/linux_abi.h"
#include "program/dynamic_linking.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

class LibrarySearch {
public:
    LibrarySearch(const Program& program, std::span<const Program* const> given, ModuleMap& modules)
        : program_(program.elf()), given_(given), modules_(modules) {}

    const Program* find(const Path& name, const ElfFile& asker) {
        for (const Program* file : given_)
            if (name.filename() == file->elf().path().filename() ||
                name.filename() == dependencies_of(file->elf()).own_name)
                return file;
        for (const Path& path : places_of(name, asker)) {
            try {
                if (!file_starts_with(path, "\177ELF")) continue;
                const Program& file = modules_.open(path);
                if (file.elf().isa() == program_.isa()) return &file;
            } catch (const Error&) {
                continue;
            }
        }
        return nullptr;
    }

private:
    [[nodiscard]] std::vector<Path> places_of(const Path& name, const ElfFile& asker) const {
        const Path& root = modules_.sysroot();
        const Path file = name.filename();
        std::vector<Path> places;
        if (name.has_parent_path())
            places.push_back(name.is_absolute() ? in_sysroot(root, name) : name);
        for (const ElfFile* owner : {&asker, &program_}) {
            for (const std::string& folder : dependencies_of(*owner).folders) {
                const size_t origin = folder.starts_with("$ORIGIN")     ? 7
                                      : folder.starts_with("${ORIGIN}") ? 9
                                                                        : 0;
                const Path own = fs::absolute(owner->path()).parent_path();
                places.push_back(origin != 0 ? Path(own.string() + folder.substr(origin)) / file
                                             : in_sysroot(root, folder / file));
                // The user's own libraries are often outside the sysroot.
                if (origin == 0) places.push_back(folder / file);
            }
        }
        const LinuxAbi* abi = find_linux_abi(program_.machine());
        const std::string triplet(abi == nullptr ? "" : abi->triplet);
        // A cross compiler has its libraries in the last two, and users copy theirs to the root.
        for (const Path& folder : std::vector<Path>{
                 "/lib/" + triplet, "/usr/lib/" + triplet, "/lib64", "/usr/lib64", "/lib",
                 "/usr/lib", "/usr/local/lib", "/", "/lib64/lp64d", "/usr/" + triplet + "/lib"})
            places.push_back(in_sysroot(root, folder / file));
        places.push_back(program_.path().parent_path() / file);
        return places;
    }

    const ElfFile& program_;
    std::span<const Program* const> given_;
    ModuleMap& modules_;
};

}  // namespace

Path in_sysroot(const Path& root, const Path& path) {
    if (root.empty()) return path;
    constexpr int most_links = 40;
    const Path relative = path.relative_path();
    std::deque<Path> rest(relative.begin(), relative.end());
    Path at = root;
    for (int links = 0; !rest.empty() && links < most_links;) {
        const Path next =
            rest.front() == ".." ? (at == root ? root : at.parent_path()) : at / rest.front();
        rest.pop_front();
        std::error_code is_no_link;
        const Path target = fs::read_symlink(next, is_no_link);
        if (is_no_link) {
            at = next;
            continue;
        }
        ++links;
        if (target.is_absolute()) at = root;
        const Path steps = target.relative_path();
        rest.insert(rest.begin(), steps.begin(), steps.end());
    }
    return at;
}

std::vector<NeededLibrary> find_libraries(const Program& program,
                                          std::span<const Program* const> given,
                                          ModuleMap& modules) {
    LibrarySearch search(program, given, modules);
    const Path loader = program.elf().interpreter();
    std::vector<NeededLibrary> libraries;
    const auto add_needs = [&](const ElfFile& asker) {
        for (const std::string& name : dependencies_of(asker).needed)
            if (name != loader.filename() &&
                std::ranges::count(libraries, name, &NeededLibrary::name) == 0)
                libraries.push_back({name, search.find(name, asker)});
    };
    add_needs(program.elf());
    for (size_t next = 0; next < libraries.size();)
        if (const Program* file = libraries[next++].file) add_needs(file->elf());
    if (!loader.empty())
        libraries.push_back({loader.filename(), search.find(loader, program.elf()), true});
    return libraries;
}

bool is_program(const ElfImage& elf) {
    if (!elf.is_movable()) return !is_kernel_at(elf, elf.extent().start);
    const Dependencies dependencies = dependencies_of(elf);
    return dependencies.is_program || (!elf.interpreter().empty() && dependencies.own_name.empty());
}

bool is_kernel_at(const ElfImage& elf, Address start) {
    // A 32-bit address does not tell: boards have their memory where Linux has its kernel.
    return elf.is_64_bit() ? start.value >> 63 != 0 : !elf.section_bytes("__ex_table").empty();
}

bool is_loader(std::string_view name) {
    return (name.starts_with("ld-") || name.starts_with("ld.") || name.starts_with("ld64.")) &&
           name.find(".so") != std::string_view::npos;
}

bool is_system_library(const Path& path, const Path& sysroot) {
    const std::string name = path.filename();
    const std::string stem = name.substr(0, name.find_first_of(".-"));
    constexpr std::array usual{"libc",      "libm",     "libpthread", "libdl",
                               "librt",     "libgcc_s", "libstdc++",  "libc++",
                               "libc++abi", "libgomp",  "libomp",     "libgfortran"};
    if (is_loader(name) || std::ranges::count(usual, stem) != 0) return true;
    const std::string inside = sysroot.empty() ? path : "/" / path.lexically_relative(sysroot);
    return inside.starts_with("/lib") || inside.starts_with("/usr/lib");
}

}  // namespace cycleprof
