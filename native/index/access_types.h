// The type and the field that each instruction accesses, as the analysis has found them.
#pragma once

#include <string_view>

#include "index/catalog.h"
#include "index/format.h"
#include "trace/static_op.h"

namespace cycleprof {

/// Of one op's accesses to one object. They are sorted by those two.
struct AccessType {
    OpId op = 0;
    ObjectId object = no_id;  ///< `no_id` for samples.
    Text type;
    Text layout;     ///< JSON of a `Layout`; of one element.
    Text field;      ///< Empty for a type that has none, and where the op touches several.
    u64 offset = 0;  ///< Of the field.
    u64 size = 0;
    u64 type_size = 0;
};

/// How the name of a heap object starts whose blocks the program carves up itself.
inline constexpr std::string_view pool_name_start = "(pool in ";

namespace sections {
/// An index of an earlier release has none.
inline constexpr Section<AccessType> access_types{"access_types", 1};
}  // namespace sections

}  // namespace cycleprof
