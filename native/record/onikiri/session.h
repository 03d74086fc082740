// The XML tree in which Onikiri takes all its parameters.
#pragma once

#include <fmt/core.h>
#include <pugixml.hpp>

#include <string>

#include "base/file.h"

namespace cycleprof::onikiri {

using Node = pugi::xml_node;

/// These two make the elements that are not there yet.
Node element(Node node, std::string_view path);
Node nth_child(Node parent, const char* name, size_t position);

void set(Node node, const char* name, const auto& value) {
    (node.attribute(name).empty() ? node.append_attribute(name) : node.attribute(name))
        .set_value(fmt::format("{}", value).c_str());
}

/// Merges a file, after those that it imports, into `session`.
void load_session(Node session, const Path& path);

/// Of the machine that `session` chooses.
std::string configuration_name(Node session);

}  // namespace cycleprof::onikiri
