// What each instruction set's Linux ABI says of dynamic linking and of thread-local storage.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "isa/isa.h"

namespace cycleprof {

/// How an instruction gives away its thread's pointer, around which the thread-local variables lie.
struct ThreadPointerUse {
    /// The register that it reads the pointer into. With none, its access is at `offset` from it.
    Register result = no_register;
    i64 offset = 0;
};

struct LinuxAbi {
    u16 elf_machine;
    std::string_view triplet;  ///< Debian's name for the folders of its libraries.
    u32 jump_slot;             ///< These two are the kinds of relocation that have a PLT entry.
    u32 indirect_slot;
    u8 plt_header;  ///< The bytes before the entries, which are in the order of their slots.
    std::array<u8, 2> plt_entry;  ///< Without and with the guards against stray jumps.
    /// The slot that a PLT entry at `pc` jumps through, where the order does not tell.
    std::optional<Address> (*slot_of_entry)(std::string_view code, Address pc) = nullptr;

    bool locals_are_below = false;          ///< The thread pointer. Else they are above it.
    u8 locals_gap = 0;                      ///< Between the pointer and the first of them.
    Register thread_pointer = no_register;  ///< If it is an ordinary register.
    std::optional<ThreadPointerUse> (*thread_pointer_use)(std::string_view code,
                                                          bool is_thumb) = nullptr;
};

/// Null for an instruction set whose programs we know only when they are static and have no
/// threads.
const LinuxAbi* find_linux_abi(u16 elf_machine);

}  // namespace cycleprof
