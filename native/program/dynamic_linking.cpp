#include "program/dynamic_linking.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "isa/linux_abi.h"
#include "program/elf_sections.h"

namespace cycleprof {
namespace {

struct Relocation {
    Address slot;
    u32 kind;
    std::string_view symbol;
    std::optional<i64> addend;  ///< If it has none, that is in the slot.
};

std::string_view text_at(Elf* elf, size_t table, size_t offset) {
    const char* text = elf_strptr(elf, table, offset);
    return text == nullptr ? "" : text;
}

std::vector<Relocation> relocations_of(const ElfImage& elf) {
    std::vector<Relocation> found;
    for (const ElfSection& section : sections_of(elf.handle())) {
        const GElf_Shdr& header = section.header;
        if ((header.sh_flags & SHF_ALLOC) == 0 ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        Elf_Scn* table = elf_getscn(elf.handle(), header.sh_link);
        GElf_Shdr symbols{};
        gelf_getshdr(table, &symbols);
        const auto note = [&](const auto& it, std::optional<i64> addend) {
            GElf_Sym symbol{};
            gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(GELF_R_SYM(it.r_info)),
                        &symbol);
            found.push_back({{it.r_offset},
                             static_cast<u32>(GELF_R_TYPE(it.r_info)),
                             text_at(elf.handle(), symbols.sh_link, symbol.st_name),
                             addend});
        };
        GElf_Rela with_addend;
        GElf_Rel plain;
        for (int at = 0; header.sh_type == SHT_RELA &&
                         gelf_getrela(section.data(), at, &with_addend) != nullptr;
             ++at)
            note(with_addend, with_addend.r_addend);
        for (int at = 0;
             header.sh_type == SHT_REL && gelf_getrel(section.data(), at, &plain) != nullptr; ++at)
            note(plain, std::nullopt);
    }
    return found;
}

/// A library's calls of its own indirect functions name no symbol, but the resolver's address.
std::string callee_of(const ElfFile& elf, const Relocation& relocation, const LinuxAbi& abi) {
    if (relocation.kind != abi.indirect_slot) return std::string(relocation.symbol);
    const NamedRange* resolver = elf.function_at({static_cast<u64>(
        relocation.addend.value_or(elf.instruction_at(relocation.slot).value_or(0)))});
    return resolver == nullptr ? "" : resolver->name.substr(0, resolver->name.find('@'));
}

std::vector<NamedRange> entries_by_their_code(const ElfFile& elf, const LinuxAbi& abi) {
    std::map<Address, Relocation> by_slot;
    for (const Relocation& relocation : relocations_of(elf))
        by_slot.emplace(relocation.slot, relocation);
    std::vector<NamedRange> entries;
    for (const auto& [unused, header, name] : sections_of(elf.handle())) {
        if (!name.starts_with(".plt")) continue;
        const u64 size = header.sh_entsize >= 8 ? header.sh_entsize : abi.plt_entry.front();
        const u64 end = std::min<u64>(header.sh_size, elf.bytes_at({header.sh_addr}).size());
        for (u64 offset = 0; offset < end; offset += std::min(size, end)) {
            const Address pc{header.sh_addr + offset};
            const std::optional<Address> slot = abi.slot_of_entry(elf.bytes_at(pc), pc);
            if (const auto found = slot ? by_slot.find(*slot) : by_slot.end();
                found != by_slot.end())
                entries.push_back({callee_of(elf, found->second, abi), {pc, size}});
        }
    }
    return entries;
}

std::vector<NamedRange> entries_by_their_order(const ElfFile& elf, const LinuxAbi& abi) {
    // AArch64 may end its PLT with the code that looks up thread-local variables.
    constexpr u64 trampoline = 32;
    const auto plt = std::ranges::find(elf.sections(), ".plt", &NamedRange::name);
    if (plt == elf.sections().end()) return {};
    std::vector<Relocation> slots = relocations_of(elf);
    std::erase_if(slots, [&](const Relocation& it) {
        return it.kind != abi.jump_slot && it.kind != abi.indirect_slot;
    });
    std::ranges::sort(slots, {}, &Relocation::slot);
    for (const u64 tail : {u64{0}, trampoline}) {
        for (const u64 size : abi.plt_entry) {
            if (abi.plt_header + slots.size() * size + tail != plt->range.size) continue;
            std::vector<NamedRange> entries;
            entries.reserve(slots.size());
            for (const Relocation& slot : slots)
                entries.push_back(
                    {callee_of(elf, slot, abi),
                     {plt->range.start + abi.plt_header + entries.size() * size, size}});
            return entries;
        }
    }
    return {};
}

}  // namespace

Dependencies dependencies_of(const ElfImage& elf) {
    Dependencies found;
    for (const ElfSection& section : sections_of(elf.handle())) {
        GElf_Dyn entry;
        for (int at = 0;
             section.header.sh_type == SHT_DYNAMIC &&
             gelf_getdyn(section.data(), at, &entry) != nullptr && entry.d_tag != DT_NULL;
             ++at) {
            const auto text = [&] {
                return text_at(elf.handle(), section.header.sh_link, entry.d_un.d_val);
            };
            if (entry.d_tag == DT_SONAME) found.own_name = text();
            if (entry.d_tag == DT_NEEDED) found.needed.emplace_back(text());
            if (entry.d_tag == DT_FLAGS_1) found.is_program = (entry.d_un.d_val & DF_1_PIE) != 0;
            if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH) continue;
            for (const std::string_view folder : split(text(), ':'))
                found.folders.emplace_back(folder);
        }
    }
    return found;
}

std::vector<NamedRange> plt_entries(const ElfFile& elf) {
    const LinuxAbi* abi = find_linux_abi(elf.machine());
    const Dependencies dependencies = dependencies_of(elf);
    if (abi == nullptr || (dependencies.needed.empty() && dependencies.own_name.empty())) return {};
    std::vector<NamedRange> entries = abi->slot_of_entry != nullptr
                                          ? entries_by_their_code(elf, *abi)
                                          : entries_by_their_order(elf, *abi);
    std::erase_if(entries, [](const NamedRange& it) { return it.name.empty(); });
    std::ranges::sort(entries, {}, [](const NamedRange& it) { return it.range.start; });
    return entries;
}

std::vector<NamedRange> exported_variables(const ElfImage& elf) {
    std::vector<NamedRange> found;
    for (const ElfSection& table : sections_of(elf.handle())) {
        GElf_Sym symbol;
        for (int at = 0; table.header.sh_type == SHT_DYNSYM &&
                         gelf_getsym(table.data(), at, &symbol) != nullptr;
             ++at)
            if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
                symbol.st_size != 0)
                found.push_back(
                    {std::string(text_at(elf.handle(), table.header.sh_link, symbol.st_name)),
                     {{symbol.st_value}, symbol.st_size}});
    }
    return found;
}

std::vector<u64> pointer_slots(const ElfImage& elf, std::string_view function) {
    const Segment& first = elf.segments().front();
    std::vector<u64> slots;
    for (const Relocation& relocation : relocations_of(elf))
        if (relocation.symbol == function)
            slots.push_back(relocation.slot - first.range.start + elf.offset_of(first));
    return slots;
}

std::vector<u64> resolver_offsets(const ElfImage& elf) {
    std::vector<u64> offsets;
    for (const ElfSection& table : sections_of(elf.handle())) {
        if (table.header.sh_type != SHT_SYMTAB && table.header.sh_type != SHT_DYNSYM) continue;
        GElf_Sym symbol;
        for (int at = 0; gelf_getsym(table.data(), at, &symbol) != nullptr; ++at) {
            const Address start{symbol.st_value};
            if (GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC) continue;
            if (const Segment* code = elf.segment_at(start))
                offsets.push_back(elf.offset_of(*code) + (start - code->range.start));
        }
    }
    return offsets;
}

}  // namespace cycleprof
