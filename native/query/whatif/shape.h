#pragma once

#include "base/rounding.h"
#include "query/whatif/element.h"

namespace cycleprof {

/// Where each byte of one object lies after some edits. A heap object's blocks differ in size, so
/// most questions take the size that the block had.
class Shape {
public:
    struct Place {
        u64 offset;
        bool is_cold;  ///< The offset is in what a split has moved away.
    };

    /// `own` and `of_types` are as for `lay_out`, but of the whole object.
    Shape(const Layout& old, bool is_heap, std::span<const LayoutChange* const> own,
          std::span<const LayoutChange* const> of_types);

    [[nodiscard]] Place place_of(u64 offset, u64 old_size) const;
    [[nodiscard]] u64 size_after(u64 old_size) const;
    [[nodiscard]] u64 cold_size(u64 old_size) const {
        return count(old_size) * element_.cold.element_size;
    }
    /// Of its start; 1 if no edit asks for one.
    [[nodiscard]] u64 alignment() const { return std::max(alignment_, element_.asked_alignment); }

    [[nodiscard]] u64 old_element_size() const { return old_element_; }
    [[nodiscard]] const Element& element() const { return element_; }
    /// With its new dimensions.
    [[nodiscard]] Layout layout() const;

private:
    [[nodiscard]] u64 count(u64 old_size) const {
        return is_array_ ? divide_up(old_size, old_element_) : 1;
    }
    [[nodiscard]] u64 old_rows(u64 old_size) const { return divide_up(count(old_size), columns_); }
    /// The elements from the start of one new row to that of the next.
    [[nodiscard]] u64 pitch(u64 columns) const;

    Element element_;
    u64 old_element_;
    bool is_array_;
    u64 columns_ = 0;  ///< 0 unless it has several indexes.
    bool is_transposed_ = false;
    u64 row_padding_ = 0;
    u64 alignment_ = 1;
};

}  // namespace cycleprof
