#include "indirect_functions.h"

#include <gelf.h>

namespace cycleprof {
namespace {

/// A file that is not an ELF has no sections.
class Sections {
public:
    explicit Sections(const Path& path) : file_(File::open(path)) {
        elf_version(EV_CURRENT);
        elf_ = elf_begin(file_.descriptor(), ELF_C_READ, nullptr);
    }
    Sections(const Sections&) = delete;
    Sections& operator=(const Sections&) = delete;
    ~Sections() { elf_end(elf_); }

    [[nodiscard]] size_t count() const {
        size_t count = 0;
        return elf_getshdrnum(elf_, &count) == 0 ? count : 0;
    }

    /// All zeros if there is none.
    [[nodiscard]] GElf_Shdr header(size_t section) const {
        GElf_Shdr header{};
        gelf_getshdr(elf_getscn(elf_, section), &header);
        return header;
    }

    [[nodiscard]] Elf_Data* data(size_t section) const {
        return elf_getdata(elf_getscn(elf_, section), nullptr);
    }

    [[nodiscard]] std::string_view symbol_name(size_t table, size_t number) const {
        GElf_Sym symbol{};
        gelf_getsym(data(table), static_cast<int>(number), &symbol);
        const char* name = elf_strptr(elf_, header(table).sh_link, symbol.st_name);
        return name == nullptr ? "" : name;
    }

    [[nodiscard]] u64 first_address() const {
        GElf_Phdr segment{};
        for (int at = 0; gelf_getphdr(elf_, at, &segment) != nullptr; ++at)
            if (segment.p_type == PT_LOAD) return segment.p_vaddr - segment.p_offset;
        return 0;
    }

private:
    File file_;
    Elf* elf_ = nullptr;
};

}  // namespace

std::vector<u64> resolver_offsets(const Path& path) {
    const Sections sections(path);
    std::vector<u64> offsets;
    for (size_t table = 0; table < sections.count(); ++table) {
        const u32 type = sections.header(table).sh_type;
        if (type != SHT_SYMTAB && type != SHT_DYNSYM) continue;
        GElf_Sym symbol{};
        for (int at = 0; gelf_getsym(sections.data(table), at, &symbol) != nullptr; ++at) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC) continue;
            const GElf_Shdr code = sections.header(symbol.st_shndx);
            offsets.push_back(symbol.st_value - code.sh_addr + code.sh_offset);
        }
    }
    return offsets;
}

std::vector<u64> pointer_slots(const Path& path, std::string_view function) {
    const Sections sections(path);
    std::vector<u64> slots;
    for (size_t table = 0; table < sections.count(); ++table) {
        const GElf_Shdr header = sections.header(table);
        if ((header.sh_flags & SHF_ALLOC) == 0) continue;
        const auto note = [&](const auto& relocation) {
            if (sections.symbol_name(header.sh_link, GELF_R_SYM(relocation.r_info)) == function)
                slots.push_back(relocation.r_offset - sections.first_address());
        };
        GElf_Rela with_addend{};
        GElf_Rel plain{};
        for (int at = 0; header.sh_type == SHT_RELA &&
                         gelf_getrela(sections.data(table), at, &with_addend) != nullptr;
             ++at)
            note(with_addend);
        for (int at = 0;
             header.sh_type == SHT_REL && gelf_getrel(sections.data(table), at, &plain) != nullptr;
             ++at)
            note(plain);
    }
    return slots;
}

}  // namespace cycleprof
