#pragma once

#include "base/json.h"

namespace cycleprof {

/// Parses JSON that an index holds. It has only integers, and is not nested deeply: anything else
/// would be undefined to convert, or overflow the stack. Throws `nlohmann::json::exception`.
inline nlohmann::json parse_stored_json(std::string_view text) {
    using nlohmann::json;
    return json::parse(text, [](int depth, json::parse_event_t, json& value) {
        if (depth > 200 || value.is_number_float())
            throw json::other_error::create(0, "not of ours", nullptr);
        return true;
    });
}

}  // namespace cycleprof
