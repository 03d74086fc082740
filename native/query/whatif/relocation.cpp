#include "query/whatif/relocation.h"

#include <algorithm>

namespace cycleprof {
namespace {

/// No cache has larger ways, and things that lie further apart do not push each other.
constexpr u64 far = u64{1} << 26;
/// Where the fields go that a split moves away. No process has addresses there.
constexpr u64 cold_area = u64{1} << 51;
constexpr u64 word = 8;

/// What a block takes of the heap in glibc's allocator and most others.
u64 chunk_size(u64 size) { return std::max<u64>(round_up(size + 8, 16), 32); }

i64 far_shift(i64 shift) {
    return static_cast<i64>(round_up(static_cast<u64>(std::max<i64>(shift, 0)), far));
}

/// A global follows the one before it as closely as its alignment lets it.
u64 start_after(u64 start, u64 gap, i64 shift) {
    constexpr u64 usual_alignment = 16;
    const u64 least = std::min(start & -start, usual_alignment);
    const u64 shown = alignment_behind_gap(start, gap);
    return round_up(start - (shown == 0 ? 0 : gap) + static_cast<u64>(shift),
                    std::max({shown, least, u64{1}}));
}

}  // namespace

Relocation::Relocation(std::shared_ptr<const EditedObjects> edited, u64 offset)
    : edited_(std::move(edited)) {
    u64 end = 0;
    u64 cold_end = cold_area;
    bool was_heap = false;
    bool has_moved = false;
    for (const auto& [start, size, object, is_heap] : edited_->extents()) {
        // Blocks that took turns at one address need the room once.
        if (start < end) continue;
        i64 shift = steps_.back().shift;
        const bool starts_area = start - end > far || is_heap != std::exchange(was_heap, is_heap);
        if (starts_area) {
            steps_.push_back({end, shift = far_shift(shift)});
            has_moved = false;
        }
        u64 new_start = is_heap || starts_area ? start + static_cast<u64>(shift)
                                               : start_after(start, start - end, shift);
        end = start + size;
        const Shape* shape = edited_->shape_of(object);
        if (shape == nullptr) {
            steps_.push_back({start, static_cast<i64>(new_start - start)});
            continue;
        }
        new_start =
            round_up(new_start + (std::exchange(has_moved, true) ? 0 : offset), shape->alignment());
        shift = static_cast<i64>(new_start - start);
        steps_.push_back({start, shift, size, cold_end, shape, object});
        cold_end += round_up(shape->cold_size(size), sizeof(u64));
        const u64 new_size = shape->size_after(size);
        steps_.push_back(
            {end, shift + static_cast<i64>(is_heap ? chunk_size(new_size) - chunk_size(size)
                                                   : new_size - size)});
    }
    steps_.push_back({end, far_shift(steps_.back().shift)});
}

inline const Relocation::Step& Relocation::step_at(u64 address) {
    if (address >= steps_.back().start) return steps_.back();
    if (address < steps_[latest_].start || address >= steps_[latest_ + 1].start)
        latest_ = static_cast<size_t>(std::ranges::upper_bound(steps_, address, {}, &Step::start) -
                                      steps_.begin()) -
                  1;
    return steps_[latest_];
}

u64 Relocation::within(const Step& step, const Shape& shape, u64 base, u64 offset, u64 size) {
    const auto [new_offset, is_cold] = shape.place_of(offset, size);
    if (!is_cold) return base + static_cast<u64>(step.shift) + new_offset;
    return (step.shape == nullptr ? base ^ cold_area >> 1 : step.cold_start + (base - step.start)) +
           new_offset;
}

Relocation::Touch& Relocation::touch_of(ObjectId object, u64 offset) {
    constexpr u64 most_words = 4096;
    if (object >= touches_.size()) touches_.resize(object + 1);
    std::vector<Touch>& words = touches_[object];
    const u64 at = offset / word % most_words;
    if (at >= words.size()) words.resize(at + 1);
    return words[at];
}

u64 Relocation::of_access(u64 address, const AccessOutcome& outcome) {
    const Shape* shape = edited_->shape_of(outcome.object);
    if (shape == nullptr) return address + static_cast<u64>(step_at(address).shift);
    const u64 within_element = outcome.offset % std::max<u64>(shape->old_element_size(), 1);
    touch_of(outcome.object, within_element) = {round_, static_cast<u8>(within_element % word)};
    const u64 base = address - outcome.offset;
    const Step& step = step_at(base);
    return within(step, *shape, base, outcome.offset,
                  std::max(step.size, edited_->size_in_place(outcome.object)));
}

u64 Relocation::of_address(u64 address) {
    const Step& step = step_at(address);
    return step.shape == nullptr
               ? address + static_cast<u64>(step.shift)
               : within(step, *step.shape, step.start, address - step.start, step.size);
}

void Relocation::add_parts(u64 use, std::vector<u64>& uses) {
    const u64 line = WarmLines::address_in(use).value;
    const size_t first = uses.size();
    const auto add = [&](u64 address) {
        const u64 moved = WarmLines::use_of(of_address(address), WarmLines::kind_of(use));
        if (uses.size() == first || uses.back() != moved) uses.push_back(moved);
    };
    u32 latest = 0;
    for (u64 address = line; address < line + WarmLines::line_size; address += word) {
        const Step& step = step_at(address);
        if (step.shape == nullptr) {
            if (latest == 0) add(address);
            continue;
        }
        const u64 offset =
            (address - step.start) % std::max<u64>(step.shape->old_element_size(), 1);
        const Touch touch = touch_of(step.object, offset);
        if (touch.round < latest) continue;
        if (touch.round > latest) uses.resize(first);
        latest = touch.round;
        add(address - offset % word + touch.byte);
    }
}

void Relocation::relocate(WarmLines& lines) {
    std::vector<u64> moved;
    moved.reserve(lines.uses.size());
    for (const u64 use : lines.uses) add_parts(use, moved);
    lines.uses = std::move(moved);
}

}  // namespace cycleprof
