#pragma once

#include <optional>
#include <string>

#include "program/elf_file.h"

namespace cycleprof {

/// What decides whether a simulator can run an ELF file.
struct Executable {
    explicit Executable(const ElfFile& file);

    /// "x86-64", for a message.
    [[nodiscard]] std::string processor() const;
    /// Where the first compressed RISC-V instruction is, by its function or section.
    [[nodiscard]] std::optional<std::string> find_compressed_code() const;
    /// Fails unless it is linked for a Linux process, and not for a board's own memory.
    void require_linux() const;

    const ElfFile& elf;
    std::string name;
    bool may_be_compressed = false;
    std::string architecture;  ///< As RISC-V's tools note it: "rv64i2p1_m2p0".
    /// Its start-up code is ours, which decodes the arguments that follow this one.
    std::optional<std::string> escape_mark;
};

}  // namespace cycleprof
