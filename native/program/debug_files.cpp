#include "program/debug_files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/rounding.h"
#include "base/text.h"
#include "program/elf_sections.h"

namespace cycleprof {
namespace {

/// libdw maps the files that it finds, and a tool that rewrote one would then crash us. So a copy
/// takes the place of the mapping.
void detach_from_file(Dwarf* dwarf) {
    const auto page = static_cast<size_t>(getpagesize());
    size_t size = 0;
    char* mapped = elf_rawfile(dwarf_getelf(dwarf), &size);
    if (mapped == nullptr || reinterpret_cast<std::uintptr_t>(mapped) % page != 0) return;
    size = round_up(size, page);
    void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) throw std::bad_alloc();
    std::memcpy(copy, mapped, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapped) == MAP_FAILED)
        munmap(copy, size);
}

Elf_Scn* debug_entries_of(Elf* elf) {
    for (const ElfSection& section : sections_of(elf))
        if (section.name.ends_with("debug_info")) return section.handle;
    return nullptr;
}

std::string why_there_is_none(Elf* program) {
    if (Elf_Scn* entries = debug_entries_of(program)) {
        GElf_Chdr header;
        const bool is_compressed = gelf_getchdr(entries, &header) != nullptr;
        return is_compressed && header.ch_type != ELFCOMPRESS_ZLIB
                   ? "has debug information that is compressed in a way that this libdw cannot "
                     "read, so costs are by symbol and address. Run objcopy "
                     "--decompress-debug-sections on it."
                   : "has damaged debug information, so costs are by symbol and address.";
    }
    GElf_Word link_checksum = 0;
    const char* link = dwelf_elf_gnu_debuglink(program, &link_checksum);
    if (link == nullptr) return "";
    return fmt::format(
        "has its debug information in {}, which is missing or of another build, so costs are by "
        "symbol and address. Put that file beside it.",
        excerpt(link));
}

std::string split_file_name(Dwarf_Die skeleton) {
    Dwarf_Attribute found;
    for (const unsigned attribute : {DW_AT_dwo_name, DW_AT_GNU_dwo_name})
        if (const char* name = dwarf_formstring(dwarf_attr(&skeleton, attribute, &found)))
            return Path(name).filename().string();
    return "a .dwo file";
}

}  // namespace

int find_debug_file(Dwfl_Module* module, void** user_data, const char* name, Dwarf_Addr base,
                    const char* file_name, const char* link, GElf_Word link_checksum,
                    char** found) {
    const unsigned char* id = nullptr;
    GElf_Addr address = 0;
    if (link == nullptr && dwfl_module_build_id(module, &id, &address) <= 0) return -1;
    return dwfl_standard_find_debuginfo(module, user_data, name, base, file_name, link,
                                        link_checksum, found);
}

std::string open_debug_files(Elf* program, Dwarf* dwarf) {
    if (dwarf == nullptr) return why_there_is_none(program);
    if (dwarf_getelf(dwarf) != program) detach_from_file(dwarf);
    std::vector<std::string> missing;
    const char* common = nullptr;
    const void* id = nullptr;
    if (Dwarf* found = dwarf_getalt(dwarf)) {
        detach_from_file(found);
    } else if (dwelf_dwarf_gnu_debugaltlink(dwarf, &common, &id) > 0) {
        missing.push_back(Path(common).filename().string());
    }
    Dwarf_CU* unit = nullptr;
    u8 kind = 0;
    Dwarf_Die top;
    Dwarf_Die split;
    bool has_units = false;
    while (dwarf_get_units(dwarf, unit, &unit, nullptr, &kind, &top, &split) == 0) {
        has_units = true;
        if (kind != DW_UT_skeleton) continue;
        if (split.addr == nullptr) {
            missing.push_back(split_file_name(top));
        } else {
            detach_from_file(dwarf_cu_getdwarf(split.cu));
        }
    }
    if (!has_units) return why_there_is_none(program);
    if (missing.empty()) return "";
    return fmt::format(
        "has debug information in {}{}, missing or of another build, so its types, locals and "
        "inlined calls are unknown there. Put such files beside it, or where they were built.",
        excerpt(missing.front()),
        missing.size() == 1 ? "" : fmt::format(" and {} more", with_commas(missing.size() - 1)));
}

}  // namespace cycleprof
