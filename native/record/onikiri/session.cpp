#include "record/onikiri/session.h"

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "record/files.h"

namespace cycleprof::onikiri {
namespace {

/// As Onikiri does: repeated elements pair up by position, whatever their `Name`.
void merge(Node into, Node from) {
    for (const pugi::xml_attribute attribute : from.attributes())
        set(into, attribute.name(), attribute.value());
    std::map<std::string_view, size_t> seen;
    for (const Node child : from.children()) {
        if (child.type() == pugi::node_element)
            merge(nth_child(into, child.name(), seen[child.name()]++), child);
    }
}

void import_file(Node session, const Path& path, int depth) {
    if (depth > 32) fail("{} imports itself.", path.string());
    const File file = File::open(path);
    const std::string text = read_end(file.path(), 64 << 20);
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
    Node theirs = document.child("Session");
    if (!parsed || theirs.empty()) {
        fail("{} is not a configuration of Onikiri's: {}.", path.string(),
             parsed ? "it has no Session element"
                    : fmt::format("{} at byte {}", parsed.description(), parsed.offset));
    }
    for (const Node imported : theirs.child("Import").children("File"))
        import_file(session, path.parent_path() / imported.attribute("Path").value(), depth + 1);
    // A result.xml is a configuration too, but for these.
    for (const char* name : {"Import", "InputList", "Result"}) theirs.remove_child(name);
    merge(session, theirs);
}

}  // namespace

Node element(Node node, std::string_view path) {
    for (const std::string_view step : split(path, '/')) {
        const std::string name(step);
        node = node.child(name.c_str()).empty() ? node.append_child(name.c_str())
                                                : node.child(name.c_str());
    }
    return node;
}

Node nth_child(Node parent, const char* name, size_t position) {
    for (const Node child : parent.children(name))
        if (position-- == 0) return child;
    for (; position > 0; --position) parent.append_child(name);
    return parent.append_child(name);
}

void load_session(Node session, const Path& path) { import_file(session, path, 0); }

std::string configuration_name(Node session) {
    return session.child("Simulator").attribute("Configuration").as_string("DefaultConfiguration");
}

}  // namespace cycleprof::onikiri
