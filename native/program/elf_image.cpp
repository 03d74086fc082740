#include "program/elf_image.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/error.h"
#include "program/elf_sections.h"

namespace cycleprof {
namespace {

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

Elf* open_bytes(std::string& bytes) {
    elf_version(EV_CURRENT);
    return elf_memory(bytes.data(), bytes.size());
}

}  // namespace

const NamedRange* range_at(const std::vector<NamedRange>& ranges, Address address) {
    const auto after = std::ranges::upper_bound(
        ranges, address, {}, [](const NamedRange& entry) { return entry.range.start; });
    if (after == ranges.begin() || !std::prev(after)->range.contains(address)) return nullptr;
    return &*std::prev(after);
}

ElfImage::ElfImage(const Path& path)
    : path_(path), bytes_(read_elf(path)), elf_(open_bytes(bytes_), elf_end) {
    GElf_Ehdr header;
    size_t count = 0;
    if (!elf_ || gelf_getehdr(handle(), &header) == nullptr ||
        elf_getphdrnum(handle(), &count) != 0)
        fail("{} is a damaged ELF file: {}.", path_.string(), elf_errmsg(-1));
    machine_ = header.e_machine;
    machine_flags_ = header.e_flags;
    is_64_bit_ = header.e_ident[EI_CLASS] == ELFCLASS64;
    is_movable_ = header.e_type == ET_DYN;
    isa_ = find_isa(machine_, is_64_bit_ ? 8 : 4);
    enters_as_thumb_ = machine_ == EM_ARM && header.e_entry % 2 != 0;
    entry_ = {header.e_entry - (enters_as_thumb_ ? 1 : 0)};
    read_segments();
    if (header.e_shoff + u64{header.e_shnum} * header.e_shentsize > bytes_.size()) fail_as_cut();
    read_sections();
}

ElfImage::~ElfImage() = default;

void ElfImage::fail_as_cut() const {
    fail("{} is a damaged ELF file: its end is missing.", path_.string());
}

void ElfImage::read_segments() {
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(handle(), number, &segment) != nullptr; ++number) {
        const std::string_view contents = std::string_view(bytes_).substr(
            std::min<u64>(segment.p_offset, bytes_.size()), segment.p_filesz);
        if (segment.p_type == PT_INTERP) interpreter_ = contents.substr(0, contents.find('\0'));
        if (segment.p_type == PT_TLS)
            thread_block_ = {segment.p_memsz, std::max<u64>(segment.p_align, 1)};
        if (segment.p_type == PT_GNU_EH_FRAME) unwind_table_ = {segment.p_vaddr};
        if (segment.p_type != PT_LOAD) continue;
        if (contents.size() != segment.p_filesz) fail_as_cut();
        segments_.push_back({{{segment.p_vaddr}, segment.p_memsz},
                             contents,
                             (segment.p_flags & PF_W) != 0,
                             (segment.p_flags & PF_X) != 0});
        is_rom_image_ |=
            !contents.empty() && segment.p_paddr != 0 && segment.p_paddr != segment.p_vaddr;
    }
    if (segments_.empty())
        fail("{} is not a linked program: it has nothing to load.", path_.string());

    // A kernel has the pattern of each processor's own data at address 0, far from the rest.
    const bool is_high = entry_.value >> 63 != 0 || segments_.front().range.start.value >> 63 != 0;
    Address low{~u64{0}};
    Address high;
    for (const Segment& it : segments_) {
        if (is_high && it.range.start.value == 0) continue;
        low = std::min(low, it.range.start);
        high = std::max(high, it.range.end());
    }
    extent_ = {low, std::max(low, high) - low};
}

void ElfImage::read_sections() {
    for (const auto& [unused, header, name] : sections_of(handle())) {
        if ((header.sh_flags & SHF_ALLOC) == 0 || (header.sh_flags & SHF_TLS) != 0 ||
            header.sh_size == 0)
            continue;
        if (header.sh_type == SHT_NOBITS && name == ".text") {
            fail(
                "{} is a separate debug file, with no code. Give the program itself, and link it "
                "to that file with objcopy --add-gnu-debuglink.",
                path_.string());
        }
        sections_.push_back({std::string(name), {{header.sh_addr}, header.sh_size}});
    }
    std::ranges::stable_sort(sections_, {}, [](const NamedRange& it) { return it.range.start; });
}

const Segment* ElfImage::segment_at(Address address) const {
    const auto found = std::ranges::find_if(
        segments_, [&](const Segment& segment) { return segment.range.contains(address); });
    return found == segments_.end() ? nullptr : &*found;
}

std::optional<u32> ElfImage::instruction_at(Address pc) const {
    const std::string_view code = bytes_at(pc);
    if (code.empty()) return std::nullopt;
    u32 word = 0;
    code.copy(reinterpret_cast<char*>(&word), sizeof word);
    return word;
}

std::string_view ElfImage::bytes_at(Address address) const {
    const Segment* segment = segment_at(address);
    if (segment == nullptr) return {};
    return segment->bytes.substr(
        std::min<u64>(address - segment->range.start, segment->bytes.size()));
}

std::optional<Address> ElfImage::code_address(u64 offset) const {
    for (const Segment& segment : segments_)
        if (segment.executable && offset < offset_of(segment) + segment.bytes.size())
            return segment.range.start + (offset - offset_of(segment));
    return std::nullopt;
}

std::string_view ElfImage::section_bytes(std::string_view name) const {
    for (const ElfSection& section : sections_of(handle()))
        if (section.name == name) return section.bytes();
    return {};
}

bool ElfImage::is_in_plt(Address pc) const {
    const NamedRange* section = range_at(sections_, pc);
    return section != nullptr && section->name.starts_with(".plt");
}

std::optional<AddressRange> ElfImage::unwound_code_at(Address pc) const {
    // Every linker writes this form: a count, and then for each entry, in their order, the offsets
    // from the table of its code and of itself.
    constexpr std::string_view usual_form = "\x01\x1b\x03\x3b";
    const std::string_view table = unwind_table_ ? bytes_at(*unwind_table_) : "";
    const auto number_at = [&](u64 offset) {
        return static_cast<u64>(
            sign_extend(instruction_at(*unwind_table_ + offset).value_or(0), 32));
    };
    if (!table.starts_with(usual_form)) return std::nullopt;

    const auto entries = std::views::iota(u64{0}, std::min<u64>(number_at(8), table.size() / 8));
    const auto start_of = [&](u64 entry) { return *unwind_table_ + number_at(12 + entry * 8); };
    const u64 after = *std::ranges::upper_bound(entries, pc, {}, start_of);
    if (after == 0) return std::nullopt;
    // An entry has its own length, its parent, its start, and then the size of its code.
    const AddressRange code{start_of(after - 1), number_at(number_at(8 + after * 8) + 12)};
    return code.contains(pc) ? std::optional(code) : std::nullopt;
}

}  // namespace cycleprof
