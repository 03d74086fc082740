#include "record/executable.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"

namespace cycleprof {
namespace {

std::string up_to_null(std::string_view bytes) {
    return std::string(bytes.substr(0, bytes.find('\0')));
}

std::string architecture_in(const ElfFile& elf) {
    const std::string_view bytes = elf.section_bytes(".riscv.attributes");
    const size_t start = bytes.find("\5rv");
    return start == std::string_view::npos ? "" : up_to_null(bytes.substr(start + 1));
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
    if (file.machine() != EM_RISCV) return;
    may_be_compressed = (file.machine_flags() & EF_RISCV_RVC) != 0;
    architecture = architecture_in(file);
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
    if (elf.is_rom_image() || std::ranges::any_of(elf.function_symbols(), is_board_code) ||
        (has_section(".init") && has_section(".stack"))) {
        fail(
            "{} is linked for a bare-metal board, as picolibc's own start-up code is, and the "
            "simulator runs Linux programs. Build it with cycleprof cc.",
            name);
    }
}

}  // namespace cycleprof
