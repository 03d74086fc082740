#include "base/error.h"
#include "base/json.h"
#include "program/layout.h"

namespace cycleprof {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dimension, lower_bound, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Layout, name, type, offset, element_size,
                                                dimensions, is_fortran, is_base_class, bit_offset,
                                                bit_size, fields)

std::string to_text(const Layout& layout) { return dump_json(nlohmann::json(layout)); }

Layout layout_from_text(std::string_view text) {
    const auto limit_depth = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
        if (depth > 200) fail("A type is nested too deeply.");
        return true;
    };
    try {
        return nlohmann::json::parse(text, limit_depth).get<Layout>();
    } catch (const nlohmann::json::exception&) {
        fail("The description of a type is unreadable.");
    }
}

}  // namespace cycleprof
