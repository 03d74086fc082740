#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cycleprof {

struct Dimension {
    i64 lower_bound = 0;
    u64 count = 0;  ///< 0 if it has no end, as a heap block's or a flexible member's.
};

/// Where the parts of a type lie. A layout is an element, or with `dimensions` an array of them,
/// and an element is a scalar unless it has `fields`.
struct Layout {
    std::string name;  ///< Of a field. Empty for an anonymous struct or union.
    std::string type;  ///< The element's.
    u64 offset = 0;    ///< Of a field, in its parent's element.
    u64 element_size = 0;
    /// The one whose index changes slowest in memory comes first.
    std::vector<Dimension> dimensions;
    bool is_fortran = false;
    bool is_base_class = false;
    u32 bit_offset = 0;  ///< Of a bit-field, in the bytes that it occupies.
    u32 bit_size = 0;
    std::vector<Layout> fields;

    /// `unbounded` for an array with no end.
    [[nodiscard]] u64 size() const;
    /// The bytes from one index of the first dimension to the next.
    [[nodiscard]] u64 row_size() const;
    /// "[3][5]" or "(6,4)" for the element at this position in memory.
    [[nodiscard]] std::string subscript(u64 element) const;
    /// "[3]" or "(:,4)".
    [[nodiscard]] std::string row_subscript(u64 row) const;
    /// What follows a variable's name to reach the scalar at `at`, such as "[3].position.x".
    [[nodiscard]] std::string path_to(u64 at) const;
    /// The type as its language writes it, such as "int [64][256]".
    [[nodiscard]] std::string full_type() const;

    static constexpr u64 unbounded = u64{1} << 62;
};

/// A block that holds several of its pointer's type is an array of them, unless it looks like
/// one struct with more behind it: a flexible member, or the fields of a derived class.
Layout block_layout(Layout element, u64 block_size);

std::string to_text(const Layout& layout);
Layout layout_from_text(std::string_view text);

}  // namespace cycleprof
