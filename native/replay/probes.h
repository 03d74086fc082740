// The extension reads the replay's own figures as 8-byte numbers at addresses that no program has.
// gdbext/cycleprof/replay/probes.py has the same list.
#pragma once

#include <optional>

#include "replay/tape.h"

namespace cycleprof {

/// Figures of the record that a stop is about. One that does not apply, or is unknown, is -1.
enum class Probe : u8 { cycle, stall, latency, missed, mispredicted, address, subject, position };

/// Its top byte is 0, since GDB takes that byte of an AArch64 address for a tag.
constexpr Address probe_base(u8 pointer_size) {
    return {pointer_size == 4 ? u64{0xffff'0000} : u64{0x007f'0000'0000'0000}};
}

/// The bytes after the probes stand for the user's `prof-break`s, one each.
inline constexpr u64 first_event_offset = 0x100;
inline constexpr u64 probe_area_size = 0x1'0000 - 1;

std::optional<i64> read_probe(Tape& tape, u64 probe, RecordIndex position, RecordIndex subject);

}  // namespace cycleprof
