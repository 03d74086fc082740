#include "query/whatif/shape.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace cycleprof {

Shape::Shape(const Layout& old, bool is_heap, std::span<const LayoutChange* const> own,
             std::span<const LayoutChange* const> of_types)
    : old_element_(std::max<u64>(old.element_size, 1)), is_array_(!old.dimensions.empty()) {
    using enum LayoutChange::Kind;
    if (old.dimensions.size() > 1) columns_ = old.dimensions.back().count;
    // Who aligns a buffer of numbers means its start, as with aligned_alloc.
    const bool aligns_elements = is_array_ && columns_ == 0 && !(is_heap && old.fields.empty());
    std::vector<const LayoutChange*> of_element;
    for (const LayoutChange* change : own) {
        if (change->kind == align) alignment_ = std::max(alignment_, change->bytes);
        if (change->kind == transpose) {
            if (old.dimensions.size() != 2 || columns_ == 0)
                fail(
                    "{} is a {}, and only an array with two indexes can be transposed. prof-name "
                    "can give it another type.",
                    change->subject, old.full_type());
            is_transposed_ = !is_transposed_;
        } else if (change->kind == pad && columns_ != 0) {
            row_padding_ += change->bytes;
        } else if (change->kind != align || aligns_elements) {
            of_element.push_back(change);
        }
    }
    element_ = lay_out(old, of_element, of_types);
}

u64 Shape::pitch(u64 columns) const {
    const u64 size = std::max<u64>(element_.hot.element_size, 1);
    return round_up(columns * size + row_padding_, std::lcm(size, alignment_)) / size;
}

Shape::Place Shape::place_of(u64 offset, u64 old_size) const {
    u64 index = is_array_ ? offset / old_element_ : 0;
    offset -= index * old_element_;
    const auto after = std::ranges::upper_bound(element_.pieces, offset, {}, &Element::Piece::from);
    const Element::Piece piece =
        after == element_.pieces.begin() ? Element::Piece{} : *std::prev(after);
    if (columns_ != 0 && !piece.is_cold) {
        const u64 row = index / columns_;
        const u64 column = index % columns_;
        index = is_transposed_ ? column * pitch(old_rows(old_size)) + row
                               : row * pitch(columns_) + column;
    }
    const u64 size = (piece.is_cold ? element_.cold : element_.hot).element_size;
    return {index * size + piece.to + (offset - piece.from), piece.is_cold};
}

u64 Shape::size_after(u64 old_size) const {
    const u64 size = element_.hot.element_size;
    // A block of one struct may have more or less behind it than the largest has.
    if (!is_array_) return std::max(old_size + size, old_element_ + 1) - old_element_;
    if (columns_ == 0) return count(old_size) * size;
    const u64 rows = old_rows(old_size);
    return (is_transposed_ ? columns_ * pitch(rows) : rows * pitch(columns_)) * size;
}

Layout Shape::layout() const {
    Layout layout = element_.hot;
    if (is_transposed_) std::ranges::reverse(layout.dimensions);
    if (columns_ != 0) layout.dimensions.back().count = pitch(layout.dimensions.back().count);
    return layout;
}

}  // namespace cycleprof
