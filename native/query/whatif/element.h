// Lays a struct out again, as a compiler would after some edits.
#pragma once

#include <span>

#include "base/rounding.h"
#include "program/layout.h"
#include "query/whatif/layout_change.h"

namespace cycleprof {

/// The alignment that explains why a thing starts `gap` bytes after the one before it ends, or 0 if
/// none does. Debug information gives no alignments.
u64 alignment_behind_gap(u64 start, u64 gap);

/// With no "struct", "const" or the like.
std::string_view bare_type(std::string_view type);

/// The first part of `layout`, or itself, whose element is of that type. Null if there is none.
const Layout* find_type(const Layout& layout, std::string_view type);

/// One element of a layout, after the edits.
struct Element {
    /// The bytes from `from` up to the next piece go to `to`, in `hot` or in `cold`.
    struct Piece {
        u64 from = 0;
        u64 to = 0;
        bool is_cold = false;
    };

    Layout hot;
    Layout cold;  ///< What a split has moved away. Its size is 0 if nothing.
    std::vector<Piece> pieces{{}};
    u64 alignment = 1;
    u64 asked_alignment = 1;  ///< By an edit of it, or of one of its fields.
    bool is_changed = false;
};

/// `own` are the edits of this element, and `of_types` those of any type that it is or holds. Fails
/// if it cannot take one of them.
Element lay_out(const Layout& old, std::vector<const LayoutChange*> own,
                std::span<const LayoutChange* const> of_types);

}  // namespace cycleprof
