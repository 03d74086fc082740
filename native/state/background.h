#pragma once

#include <span>
#include <vector>

#include "trace/memory.h"

namespace cycleprof {

/// What memory holds where no op has touched it: its modules' images, and what the system put
/// there.
class Background {
public:
    /// What is known of the image where no reset has put it.
    enum class Known : u8 {
        nothing,    ///< The trace tells of each mapping.
        read_only,  ///< The trace starts later than the program.
        all,
    };

    Background(std::vector<Segment> image, Known known) : image_(std::move(image)), known_(known) {}

    /// Line `number`, after `resets`.
    [[nodiscard]] MemoryLine line(u64 number, std::span<const MemoryReset> resets) const;
    /// Gives those bytes of line `number` that are in `mask` a reset's contents.
    void apply(const MemoryReset& reset, u64 number, u64 mask, MemoryLine& line) const;
    /// A bit for each byte of the line that no system call changes, whatever its arguments point
    /// to.
    [[nodiscard]] u64 read_only_bytes(u64 number) const;
    [[nodiscard]] bool overlaps_image(AddressRange range) const;
    [[nodiscard]] Known known() const { return known_; }
    /// Whether what system calls do must be guessed from their arguments.
    [[nodiscard]] bool is_guessed() const { return known_ != Known::nothing; }

private:
    std::vector<Segment> image_;
    Known known_;
};

/// A bit for each byte of line `number` that is in `range`.
u64 bytes_within(u64 number, AddressRange range);

/// Makes the bytes of `mask` unknown.
void forget_bytes(MemoryLine& line, u64 mask);

}  // namespace cycleprof
