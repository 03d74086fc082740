#include "program/elf_file.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>

#include "base/checksum.h"
#include "base/error.h"
#include "program/bounded_name.h"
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

/// Among aliases, the public name is the one with the fewest leading underscores, and then the
/// shortest; but glibc still has BSD's shorter names for three of C's functions.
void sort_symbols(std::vector<NamedRange>& symbols) {
    std::ranges::stable_sort(symbols, {}, [](const NamedRange& symbol) {
        const std::string& name = symbol.name;
        return std::tuple(symbol.range.start, symbol.range.size != 0, ~name.find_first_not_of('_'),
                          name != "index" && name != "rindex" && name != "bcmp", ~name.size());
    });
}

}  // namespace

/// How libdw finds the file and its debug file. It keeps pointers to all of this.
struct ElfFile::Search {
    explicit Search(const Path& sysroot) {
        if (!sysroot.empty()) folders += ":" + (sysroot / "usr/lib/debug").string();
        text = folders.data();
    }

    std::string folders = ":.debug:/usr/lib/debug";
    char* text = nullptr;
    Dwfl_Callbacks callbacks{.find_elf = open_our_copy,
                             .find_debuginfo = find_debug_file,
                             .section_address = nullptr,
                             .debuginfo_path = &text};
};

ElfFile::ElfFile(const Path& path, const Path& sysroot)
    : ElfImage(path),
      search_(std::make_unique<Search>(sysroot)),
      session_(dwfl_begin(&search_->callbacks), dwfl_end) {
    if (!session_) throw std::bad_alloc();
    const u64 content = checksum(bytes());
    if (machine() == EM_ARM) thumb_from_[entry()] = enters_as_thumb();

    module_ = dwfl_report_module(session_.get(), std::filesystem::absolute(path).c_str(),
                                 segments().front().range.start.value,
                                 segments().back().range.end().value);
    if (module_ == nullptr) fail("Cannot read {}: {}.", path.string(), dwfl_errmsg(-1));
    void** user_data = nullptr;
    dwfl_module_info(module_, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    *user_data = &bytes();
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

void ElfFile::read_symbols() {
    const int count = dwfl_module_getsymtab(module_);
    for (int number = 1; number < count; ++number) {
        GElf_Sym symbol;
        GElf_Addr relocated = 0;
        GElf_Word section = SHN_UNDEF;
        const char* name = dwfl_module_getsym_info(module_, number, &symbol, &relocated, &section,
                                                   nullptr, nullptr);
        if (name == nullptr || section == SHN_UNDEF || section == SHN_ABS) continue;
        NamedRange entry{name, {{symbol.st_value}, symbol.st_size}};
        const int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_TLS && symbol.st_size != 0)
            data_symbols_[Storage::per_thread].push_back(entry);
        const Segment* segment = segment_at(entry.range.start);
        if (segment == nullptr) continue;
        if (machine() == EM_ARM && (type == STT_FUNC || type == STT_GNU_IFUNC)) {
            entry.range.start.value &= ~u64{1};
            thumb_from_[entry.range.start] = symbol.st_value % 2 != 0;
        } else if (machine() == EM_ARM && name[0] == '$' && (name[1] == 't' || name[1] == 'a')) {
            thumb_from_[entry.range.start] = name[1] == 't';
        }
        const bool is_exported_label =
            type == STT_NOTYPE && segment->executable && GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
        if (type == STT_FUNC || type == STT_GNU_IFUNC || is_exported_label) {
            functions_.push_back(entry);
            if (type == STT_GNU_IFUNC) resolvers_.insert(entry.range.start);
        } else if (type == STT_OBJECT && symbol.st_size != 0) {
            data_symbols_[Storage::fixed].push_back(entry);
            has_local_data_symbols_ |= GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        }
    }
    sort_symbols(functions_);
    sort_symbols(data_symbols_[Storage::fixed]);
    sort_symbols(data_symbols_[Storage::per_thread]);
    give_functions_sizes();
}

/// Assembly often gives no size. Such a function runs up to the next one, or to the end of its
/// section: the PLT, which has no symbols, follows `_init`.
void ElfFile::give_functions_sizes() {
    for (size_t at = functions_.size(); at-- > 0;) {
        AddressRange& range = functions_[at].range;
        if (range.size != 0) continue;
        const NamedRange* section = range_at(sections(), range.start);
        range.size = (section != nullptr ? section->range : segment_at(range.start)->range).end() -
                     range.start;
        if (at + 1 == functions_.size()) continue;
        const AddressRange next = functions_[at + 1].range;
        range.size =
            next.start == range.start ? next.size : std::min(range.size, next.start - range.start);
    }
}

std::string ElfFile::build_id() const {
    const unsigned char* id = nullptr;
    GElf_Addr address = 0;
    const int size = dwfl_module_build_id(module_, &id, &address);
    std::string text;
    for (int at = 0; at < size; ++at) text += fmt::format("{:02x}", id[at]);
    return text;
}

bool ElfFile::is_thumb(Address pc) const {
    const auto after = thumb_from_.upper_bound(pc);
    return after != thumb_from_.begin() && std::prev(after)->second;
}

const NamedRange* ElfFile::function_at(Address pc) const { return range_at(functions_, pc); }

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

std::string demangle(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return bounded_name(name ? name.get() : symbol);
}

}  // namespace cycleprof
