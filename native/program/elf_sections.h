#pragma once

#include <gelf.h>

#include <string_view>
#include <vector>

namespace cycleprof {

struct ElfSection {
    Elf_Scn* handle;
    GElf_Shdr header;
    std::string_view name;

    /// Null if it has none.
    [[nodiscard]] Elf_Data* data() const { return elf_getdata(handle, nullptr); }
    /// As libelf has them now, which is uncompressed once libdw has read them.
    [[nodiscard]] std::string_view bytes() const {
        const Elf_Data* all = data();
        if (all == nullptr || all->d_buf == nullptr) return {};
        return {static_cast<const char*>(all->d_buf), all->d_size};
    }
};

/// Those that can be read.
inline std::vector<ElfSection> sections_of(Elf* elf) {
    std::vector<ElfSection> sections;
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0) return sections;
    for (Elf_Scn* at = elf_nextscn(elf, nullptr); at != nullptr; at = elf_nextscn(elf, at)) {
        GElf_Shdr header;
        if (gelf_getshdr(at, &header) == nullptr) continue;
        if (const char* name = elf_strptr(elf, names, header.sh_name))
            sections.push_back({at, header, name});
    }
    return sections;
}

}  // namespace cycleprof
