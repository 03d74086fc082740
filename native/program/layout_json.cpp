#include "base/error.h"
#include "base/stored_json.h"
#include "program/layout.h"

namespace cycleprof {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dimension, lower_bound, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Layout, name, type, offset, element_size,
                                                dimensions, is_fortran, is_base_class, bit_offset,
                                                bit_size, fields)

std::string to_text(const Layout& layout) { return dump_json(nlohmann::json(layout)); }

Layout layout_from_text(std::string_view text) {
    try {
        return parse_stored_json(text).get<Layout>();
    } catch (const nlohmann::json::exception&) {
        fail("The description of a type is unreadable.");
    }
}

}  // namespace cycleprof
