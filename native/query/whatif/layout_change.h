#pragma once

#include <string>
#include <vector>

#include "index/catalog.h"

namespace cycleprof {

/// One edit to the declaration of an object or a type. docs/whatif.md says what each does.
struct LayoutChange {
    enum class Kind : u8 { pad, transpose, align, reorder, split };

    Kind kind = Kind::pad;
    std::string subject;
    std::vector<ObjectId> objects;  ///< If there are none, `subject` is a type.
    u64 bytes = 0;
    std::vector<std::string> fields;

    [[nodiscard]] bool is_of_type() const { return objects.empty(); }
};

}  // namespace cycleprof
