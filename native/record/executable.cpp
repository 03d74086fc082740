#include "record/executable.h"

#include <gelf.h>

#include <algorithm>

#include "base/error.h"

namespace cycleprof {
namespace {

constexpr u32 riscv_attributes = SHT_LOPROC + 3;

std::string up_to_null(std::string_view bytes) {
    return std::string(bytes.substr(0, bytes.find('\0')));
}

std::string architecture_in(Elf* elf) {
    for (Elf_Scn* at = elf_nextscn(elf, nullptr); at != nullptr; at = elf_nextscn(elf, at)) {
        GElf_Shdr section;
        if (gelf_getshdr(at, &section) == nullptr || section.sh_type != riscv_attributes) continue;
        const Elf_Data* data = elf_rawdata(at, nullptr);
        if (data == nullptr) continue;
        const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
        if (const size_t start = bytes.find("\5rv"); start != std::string_view::npos)
            return up_to_null(bytes.substr(start + 1));
    }
    return {};
}

std::optional<std::string> text_named(const ElfFile& elf, std::string_view name) {
    const auto symbol = std::ranges::find(elf.data_symbols(), name, &NamedRange::name);
    if (symbol == elf.data_symbols().end()) return std::nullopt;
    const Segment* segment = elf.segment_at(symbol->range.start);
    const u64 offset = symbol->range.start - segment->range.start;
    if (offset >= segment->bytes.size()) return std::nullopt;
    return up_to_null(segment->bytes.substr(offset));
}

}  // namespace

Executable::Executable(const ElfFile& file)
    : elf(file),
      name(file.path().string()),
      escape_mark(text_named(file, "__cycleprof_escape_mark")) {
    const File input = File::open(file.path());
    const std::unique_ptr<Elf, int (*)(Elf*)> handle(
        elf_begin(input.descriptor(), ELF_C_READ, nullptr), elf_end);
    GElf_Ehdr header;
    if (!handle || gelf_getehdr(handle.get(), &header) == nullptr)
        fail("Cannot read {}: {}.", name, elf_errmsg(-1));
    is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
    is_position_independent = header.e_type == ET_DYN;
    if (header.e_machine == EM_RISCV) {
        may_be_compressed = (header.e_flags & EF_RISCV_RVC) != 0;
        architecture = architecture_in(handle.get());
    }
    GElf_Phdr segment;
    for (int number = 0; gelf_getphdr(handle.get(), number, &segment) != nullptr; ++number) {
        if (segment.p_type == PT_LOAD && segment.p_filesz != 0 && segment.p_paddr != 0)
            is_rom_image |= segment.p_paddr != segment.p_vaddr;
        if (segment.p_type != PT_INTERP) continue;
        std::string bytes(std::min<u64>(segment.p_filesz, 4096), '\0');
        bytes.resize(input.read_at(segment.p_offset, bytes));
        interpreter = up_to_null(bytes);
    }
}

std::string Executable::processor() const {
    switch (elf.machine()) {
        case EM_RISCV: return "RISC-V";
        case EM_X86_64: return "x86-64";
        case EM_386: return "x86";
        case EM_AARCH64: return "AArch64";
        case EM_ARM: return "Arm";
        case EM_ALPHA: return "Alpha";
        case EM_PPC64: return "PowerPC";
        default: return fmt::format("ELF's machine {}", elf.machine());
    }
}

std::optional<std::string> Executable::find_compressed_code() const {
    if (!may_be_compressed) return std::nullopt;
    const std::vector<NamedRange>& functions = elf.function_symbols();
    for (const NamedRange& code : functions.empty() ? elf.sections() : functions) {
        const Segment* segment = elf.segment_at(code.range.start);
        if (segment == nullptr || !segment->executable) continue;
        if (functions.empty() && code.name != ".text") continue;
        for (Address pc = code.range.start; code.range.contains(pc); pc = pc + 4) {
            // Zeros are padding.
            const u32 word = elf.instruction_at(pc).value_or(0);
            if ((word & 3) != 3 && word != 0) return demangle(code.name);
        }
    }
    return std::nullopt;
}

void Executable::require_linux() const {
    const auto is_board_code = [](const NamedRange& function) {
        return function.name == "sys_semihost";
    };
    // Only picolibc's own linker script, which is for boards, makes these two sections.
    const auto has_section = [&](std::string_view wanted) {
        return std::ranges::count(elf.sections(), wanted, &NamedRange::name) != 0;
    };
    if (is_rom_image || std::ranges::any_of(elf.function_symbols(), is_board_code) ||
        (has_section(".init") && has_section(".stack"))) {
        fail(
            "{} is linked for a bare-metal board, as picolibc's own start-up code is, and the "
            "simulator runs Linux programs. Build it with cycleprof cc.",
            name);
    }
}

}  // namespace cycleprof
