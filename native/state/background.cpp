#include "state/background.h"

#include <algorithm>
#include <bit>

namespace cycleprof {

u64 bytes_within(u64 number, AddressRange range) {
    const AddressRange line{{number * MemoryLine::size}, MemoryLine::size};
    if (!line.overlaps(range)) return 0;
    const u64 first = line.contains(range.start) ? range.start - line.start : 0;
    const u64 count = std::min(range.end() - (line.start + first), MemoryLine::size - first);
    return low_bits(~u64{0}, static_cast<unsigned>(count)) << first;
}

void apply_reset(MemoryLine& line, u64 mask, bool is_zero) {
    for (u64 left = mask; left != 0; left &= left - 1)
        line.bytes[static_cast<size_t>(std::countr_zero(left))] = 0;
    line.known = is_zero ? line.known | mask : line.known & ~mask;
}

MemoryLine Background::line(u64 number, std::span<const MemoryReset> resets) const {
    MemoryLine line;
    u64 open = ~u64{0};
    const auto copy_image = [&](bool writable) {
        for (const Segment& segment : image_) {
            const u64 mask =
                segment.writable == writable ? bytes_within(number, segment.range) & open : 0;
            for (u64 left = mask; left != 0; left &= left - 1) {
                const auto at = static_cast<u64>(std::countr_zero(left));
                const u64 offset = number * MemoryLine::size + at - segment.range.start.value;
                line.set(
                    at, offset < segment.bytes.size() ? static_cast<u8>(segment.bytes[offset]) : 0);
            }
            open &= ~mask;
        }
    };
    copy_image(false);
    for (auto reset = resets.rbegin(); reset != resets.rend() && open != 0; ++reset) {
        const u64 mask = bytes_within(number, reset->range) & open;
        apply_reset(line, mask, reset->is_zero != 0);
        open &= ~mask;
    }
    if (starts_at_entry_) copy_image(true);
    return line;
}

u64 Background::read_only_bytes(u64 number) const {
    u64 mask = 0;
    for (const Segment& segment : image_)
        mask |= segment.writable ? 0 : bytes_within(number, segment.range);
    return mask;
}

bool Background::overlaps_image(AddressRange range) const {
    return std::ranges::any_of(image_, [&](const Segment& it) { return it.range.overlaps(range); });
}

}  // namespace cycleprof
