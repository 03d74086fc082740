#pragma once

#include <span>
#include <vector>

#include "trace/memory.h"

namespace cycleprof {

/// What memory holds where no op has touched it: its modules' images, and what the system put
/// there.
class Background {
public:
    /// Writable data is known only if the trace starts with the program.
    Background(std::vector<Segment> image, bool starts_at_entry)
        : image_(std::move(image)), starts_at_entry_(starts_at_entry) {}

    /// Line `number`, after `resets`.
    [[nodiscard]] MemoryLine line(u64 number, std::span<const MemoryReset> resets) const;

    /// A bit for each byte of the line that no system call changes, whatever its arguments point
    /// to.
    [[nodiscard]] u64 read_only_bytes(u64 number) const;
    [[nodiscard]] bool overlaps_image(AddressRange range) const;

private:
    std::vector<Segment> image_;
    bool starts_at_entry_;
};

/// A bit for each byte of line `number` that is in `range`.
u64 bytes_within(u64 number, AddressRange range);

/// Gives the bytes of `mask` a reset's contents.
void apply_reset(MemoryLine& line, u64 mask, bool is_zero);

}  // namespace cycleprof
