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

void forget_bytes(MemoryLine& line, u64 mask) {
    if (mask == ~u64{0}) line = {};
    for (u64 left = mask & line.known; left != 0; left &= left - 1)
        line.forget(static_cast<u64>(std::countr_zero(left)));
}

namespace {

/// Returns the bytes of `wanted` that the segment has.
u64 copy_segment(const Segment& segment, u64 number, u64 wanted, MemoryLine& line) {
    const u64 mask = bytes_within(number, segment.range) & wanted;
    for (u64 left = mask; left != 0; left &= left - 1) {
        const auto at = static_cast<u64>(std::countr_zero(left));
        const u64 offset = number * MemoryLine::size + at - segment.range.start.value;
        line.set(at, offset < segment.bytes.size() ? static_cast<u8>(segment.bytes[offset]) : 0);
    }
    return mask;
}

}  // namespace

void Background::apply(const MemoryReset& reset, u64 number, u64 mask, MemoryLine& line) const {
    forget_bytes(line, mask);
    if (reset.contents == Contents::zeros) line.known |= mask;
    if (reset.contents != Contents::as_in_file) return;
    // Of two files that had the address in turn, the later one is copied last.
    for (const Segment& segment : image_)
        if (segment.since <= reset.since) copy_segment(segment, number, mask, line);
}

MemoryLine Background::line(u64 number, std::span<const MemoryReset> resets) const {
    MemoryLine line;
    u64 open = ~u64{0};
    const auto copy_image = [&](bool writable) {
        for (const Segment& segment : image_)
            if (segment.writable == writable) open &= ~copy_segment(segment, number, open, line);
    };
    if (known_ != Known::nothing) copy_image(false);
    for (auto reset = resets.rbegin(); reset != resets.rend() && open != 0; ++reset) {
        const u64 mask = bytes_within(number, reset->range) & open;
        if (mask != 0) apply(*reset, number, mask, line);
        open &= ~mask;
    }
    if (known_ == Known::all) copy_image(true);
    return line;
}

u64 Background::read_only_bytes(u64 number) const {
    if (known_ == Known::nothing) return 0;
    u64 mask = 0;
    for (const Segment& segment : image_)
        mask |= segment.writable ? 0 : bytes_within(number, segment.range);
    return mask;
}

bool Background::overlaps_image(AddressRange range) const {
    return std::ranges::any_of(image_, [&](const Segment& it) { return it.range.overlaps(range); });
}

}  // namespace cycleprof
