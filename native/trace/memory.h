// The traced program's memory, as far as a trace and its ELF determine it.
#pragma once

#include <array>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

/// A part of the program's image, as it is before the program runs.
struct Segment {
    AddressRange range;
    std::string_view bytes;  ///< The file's part; the rest of the range starts as zeros.
    bool writable = false;
    bool executable = false;
    RecordIndex since;  ///< When it was loaded, where the trace tells.
};

struct MemoryLine {
    static constexpr u64 size = 64;

    std::array<u8, size> bytes{};  ///< An unknown one is 0.
    u64 known = 0;                 ///< A bit for each byte.

    [[nodiscard]] bool has(u64 offset) const { return (known >> offset & 1) != 0; }
    void set(u64 offset, u8 byte) {
        bytes[offset] = byte;
        known |= u64{1} << offset;
    }
    void forget(u64 offset) {
        bytes[offset] = 0;
        known &= ~(u64{1} << offset);
    }
};

/// Stored in the index: add at the end only.
enum class Contents : u64 { unknown, zeros, as_in_file };

/// A range that the system gave new contents just before a record.
struct MemoryReset {
    RecordIndex since;
    AddressRange range;
    Contents contents = Contents::unknown;
};

}  // namespace cycleprof
