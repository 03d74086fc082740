#include "program/elf_file.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>

#include "base/checksum.h"
#include "base/error.h"
#include "program/debug_files.h"

namespace cycleprof {
namespace {

/// libdw maps what it opens, and a compiler that rewrote the file would then crash us. So it gets
/// a private copy of the bytes, passed as the module's user data.
int open_our_copy(Dwfl_Module* /*module*/, void** user_data, const char* name, Dwarf_Addr /*base*/,
                  char** file_name, Elf** elf) {
    auto& bytes = *static_cast<std::string*>(*user_data);
    *file_name = strdup(name);
    *elf = elf_memory(bytes.data(), bytes.size());
    return -1;
}

const Dwfl_Callbacks callbacks{.find_elf = open_our_copy,
                               .find_debuginfo = find_debug_file,
                               .section_address = nullptr,
                               .debuginfo_path = nullptr};

std::string read_elf(const Path& path) {
    const File file = File::open(path);
    if (file_starts_with(path, "#!")) {
        fail("{} is a script, not an ELF program. Give the program that it runs.", path.string());
    }
    if (!file_starts_with(path, ELFMAG)) {
        fail(
            "{} is not an ELF program. If it is the trace, the two are swapped: the program comes "
            "first.",
            path.string());
    }
    std::string bytes(file.stamp().size, '\0');
    bytes.resize(file.read_at(0, bytes));
    return bytes;
}

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

using FrameHandle = std::unique_ptr<Dwarf_Frame, void (*)(void*)>;

FrameHandle frame_at(Dwfl_Module* module, Address pc) {
    Dwarf_Addr bias = 0;
    Dwarf_Frame* frame = nullptr;
    for (Dwarf_CFI* table :
         {dwfl_module_eh_cfi(module, &bias), dwfl_module_dwarf_cfi(module, &bias)})
        if (table != nullptr && dwarf_cfi_addrframe(table, pc.value, &frame) == 0)
            return {frame, std::free};
    return {nullptr, std::free};
}

/// Among aliases, the public name is the one with the fewest leading underscores.
void sort_symbols(std::vector<NamedRange>& symbols) {
    std::ranges::stable_sort(symbols, {}, [](const NamedRange& symbol) {
        return std::tuple(symbol.range.start, symbol.range.size != 0,
                          ~symbol.name.find_first_not_of('_'), ~symbol.name.size());
    });
}

}  // namespace

ElfFile::ElfFile(const Path& path)
    : path_(path), bytes_(read_elf(path)), session_(dwfl_begin(&callbacks), dwfl_end) {
    if (!session_) throw std::bad_alloc();
    const u64 content = checksum(bytes_);
    read_image();
    module_ =
        dwfl_report_module(session_.get(), std::filesystem::absolute(path).c_str(),
                           segments_.front().range.start.value, segments_.back().range.end().value);
    if (module_ == nullptr) fail("Cannot read {}: {}.", path.string(), dwfl_errmsg(-1));
    void** user_data = nullptr;
    dwfl_module_info(module_, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    *user_data = &bytes_;
    dwfl_report_end(session_.get(), nullptr, nullptr);
    Dwarf_Addr bias = 0;
    dwarf_ = dwfl_module_getdwarf(module_, &bias);
    debug_problem_ = open_debug_files(dwfl_module_getelf(module_, &bias), dwarf_);
    identity_ = (content + (dwarf_ == nullptr ? 0 : 2) +
                 (debug_problem_.empty() ? 0 : checksum(debug_problem_))) |
                1;
    read_symbols();
}

ElfFile::~ElfFile() = default;

void ElfFile::read_image() {
    elf_version(EV_CURRENT);
    const ElfHandle elf(elf_memory(bytes_.data(), bytes_.size()), elf_end);
    GElf_Ehdr header;
    size_t count = 0;
    if (!elf || gelf_getehdr(elf.get(), &header) == nullptr ||
        elf_getphdrnum(elf.get(), &count) != 0)
        fail("{} is a damaged ELF file: {}.", path_.string(), elf_errmsg(-1));
    machine_ = header.e_machine;
    isa_ = find_isa(machine_, header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
    entry_ = {header.e_entry};
    if (machine_ == EM_ARM) {
        entry_.value &= ~u64{1};
        thumb_from_[entry_] = header.e_entry % 2 != 0;
    }
    for (size_t number = 0; number < count; ++number) {
        GElf_Phdr segment;
        if (gelf_getphdr(elf.get(), static_cast<int>(number), &segment) == nullptr ||
            segment.p_type != PT_LOAD)
            continue;
        if (segment.p_filesz != 0 && (segment.p_offset > bytes_.size() ||
                                      segment.p_filesz > bytes_.size() - segment.p_offset))
            fail("{} is a damaged ELF file: its end is missing.", path_.string());
        segments_.push_back({{{segment.p_vaddr}, segment.p_memsz},
                             std::string_view(bytes_).substr(
                                 std::min<u64>(segment.p_offset, bytes_.size()), segment.p_filesz),
                             (segment.p_flags & PF_W) != 0,
                             (segment.p_flags & PF_X) != 0});
    }
    if (segments_.empty())
        fail("{} is not a linked program: it has nothing to load.", path_.string());

    if (header.e_shoff + u64{header.e_shnum} * header.e_shentsize > bytes_.size())
        fail("{} is a damaged ELF file: its end is missing.", path_.string());

    size_t names = 0;
    if (elf_getshdrstrndx(elf.get(), &names) != 0) return;
    for (Elf_Scn* at = elf_nextscn(elf.get(), nullptr); at != nullptr;
         at = elf_nextscn(elf.get(), at)) {
        GElf_Shdr section;
        if (gelf_getshdr(at, &section) == nullptr || (section.sh_flags & SHF_ALLOC) == 0 ||
            (section.sh_flags & SHF_TLS) != 0 || section.sh_size == 0)
            continue;
        const char* name = elf_strptr(elf.get(), names, section.sh_name);
        if (name == nullptr) continue;
        if (section.sh_type == SHT_NOBITS && std::string_view(name) == ".text") {
            fail(
                "{} is a separate debug file, with no code. Give the program itself, and link it "
                "to "
                "that file with objcopy --add-gnu-debuglink.",
                path_.string());
        }
        sections_.push_back({name, {{section.sh_addr}, section.sh_size}});
    }
    sort_symbols(sections_);
}

void ElfFile::read_symbols() {
    const int count = dwfl_module_getsymtab(module_);
    for (int number = 1; number < count; ++number) {
        GElf_Sym symbol;
        GElf_Addr relocated = 0;
        GElf_Word section = SHN_UNDEF;
        const char* name = dwfl_module_getsym_info(module_, number, &symbol, &relocated, &section,
                                                   nullptr, nullptr);
        const Segment* segment = name == nullptr ? nullptr : segment_at({symbol.st_value});
        if (segment == nullptr || section == SHN_UNDEF || section == SHN_ABS) continue;
        NamedRange entry{name, {{symbol.st_value}, symbol.st_size}};
        const int type = GELF_ST_TYPE(symbol.st_info);
        if (machine_ == EM_ARM && (type == STT_FUNC || type == STT_GNU_IFUNC)) {
            entry.range.start.value &= ~u64{1};
            thumb_from_[entry.range.start] = symbol.st_value % 2 != 0;
        } else if (machine_ == EM_ARM && name[0] == '$' && (name[1] == 't' || name[1] == 'a')) {
            thumb_from_[entry.range.start] = name[1] == 't';
        }
        const bool is_exported_label =
            type == STT_NOTYPE && segment->executable && GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
        if (type == STT_FUNC || type == STT_GNU_IFUNC || is_exported_label) {
            functions_.push_back(entry);
            if (type == STT_GNU_IFUNC) resolvers_.insert(entry.range.start);
        } else if (type == STT_OBJECT && symbol.st_size != 0) {
            data_symbols_.push_back(entry);
            has_local_data_symbols_ |= GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        }
    }
    sort_symbols(functions_);
    sort_symbols(data_symbols_);
    give_functions_sizes();
}

/// Assembly often gives no size. Such a function runs up to the next one, or to the end of its
/// section: the PLT, which has no symbols, follows `_init`.
void ElfFile::give_functions_sizes() {
    for (size_t at = functions_.size(); at-- > 0;) {
        AddressRange& range = functions_[at].range;
        if (range.size != 0) continue;
        const NamedRange* section = range_at(sections_, range.start);
        range.size = (section != nullptr ? section->range : segment_at(range.start)->range).end() -
                     range.start;
        if (at + 1 == functions_.size()) continue;
        const AddressRange next = functions_[at + 1].range;
        range.size =
            next.start == range.start ? next.size : std::min(range.size, next.start - range.start);
    }
}

const Segment* ElfFile::segment_at(Address address) const {
    const auto found = std::ranges::find_if(
        segments_, [&](const Segment& segment) { return segment.range.contains(address); });
    return found == segments_.end() ? nullptr : &*found;
}

std::optional<u32> ElfFile::instruction_at(Address pc) const {
    const std::string_view code = bytes_at(pc);
    if (code.empty()) return std::nullopt;
    u32 word = 0;
    code.copy(reinterpret_cast<char*>(&word), sizeof word);
    return word;
}

std::string_view ElfFile::bytes_at(Address address) const {
    const Segment* segment = segment_at(address);
    if (segment == nullptr) return {};
    return segment->bytes.substr(
        std::min<u64>(address - segment->range.start, segment->bytes.size()));
}

std::optional<Address> ElfFile::code_address(u64 offset) const {
    for (const Segment& segment : segments_) {
        const auto start = static_cast<u64>(segment.bytes.data() - bytes_.data());
        if (segment.executable && offset < start + segment.bytes.size())
            return segment.range.start + (offset - start);
    }
    return std::nullopt;
}

std::string ElfFile::build_id() const {
    const unsigned char* bytes = nullptr;
    GElf_Addr address = 0;
    const int size = dwfl_module_build_id(module_, &bytes, &address);
    std::string text;
    for (int at = 0; at < size; ++at) text += fmt::format("{:02x}", bytes[at]);
    return text;
}

bool ElfFile::is_thumb(Address pc) const {
    const auto after = thumb_from_.upper_bound(pc);
    return after != thumb_from_.begin() && std::prev(after)->second;
}

const NamedRange* ElfFile::function_at(Address pc) const { return range_at(functions_, pc); }

bool ElfFile::is_in_plt(Address pc) const {
    const NamedRange* section = range_at(sections_, pc);
    return section != nullptr && section->name.starts_with(".plt");
}

NamedCode ElfFile::code_named(std::string_view name) const {
    const std::string version = fmt::format("__{}_", name);
    NamedCode code;
    std::set<Address> versions;
    for (const NamedRange& symbol : functions_) {
        const std::string_view own = std::string_view(symbol.name).substr(0, symbol.name.find('@'));
        if (own != name && (!own.starts_with(version) || own.starts_with(version + "chk")))
            continue;
        if (resolvers_.contains(symbol.range.start)) {
            code.is_indirect |= own == name;
        } else {
            (own == name ? code.starts : versions).insert(symbol.range.start);
        }
    }
    if (code.is_indirect) code.starts.merge(versions);
    return code;
}

std::optional<FrameRule> ElfFile::frame_rule(Address pc) const {
    const FrameHandle frame = frame_at(module_, pc);
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (!frame || dwarf_frame_cfa(frame.get(), &steps, &count) != 0 || count != 1 ||
        steps->atom != DW_OP_bregx || steps->number >= no_register)
        return std::nullopt;
    return FrameRule{static_cast<Register>(steps->number), static_cast<i64>(steps->number2)};
}

std::vector<i64> ElfFile::saved_register_slots(Address pc) const {
    constexpr int integer_and_float_registers = 64;
    const FrameHandle frame = frame_at(module_, pc);
    std::vector<i64> slots;
    for (int name = 0; frame && name < integer_and_float_registers; ++name) {
        std::array<Dwarf_Op, 3> room{};
        Dwarf_Op* steps = nullptr;
        size_t count = 0;
        if (dwarf_frame_register(frame.get(), name, room.data(), &steps, &count) == 0 &&
            count == 2 && steps[0].atom == DW_OP_call_frame_cfa &&
            steps[1].atom == DW_OP_plus_uconst)
            slots.push_back(static_cast<i64>(steps[1].number));
    }
    return slots;
}

const NamedRange* range_at(const std::vector<NamedRange>& ranges, Address address) {
    const auto after = std::ranges::upper_bound(
        ranges, address, {}, [](const NamedRange& entry) { return entry.range.start; });
    if (after == ranges.begin() || !std::prev(after)->range.contains(address)) return nullptr;
    return &*std::prev(after);
}

std::string demangle(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return name ? name.get() : symbol;
}

}  // namespace cycleprof
