#include "replay/library_list.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "base/error.h"

namespace cycleprof {
namespace {

bool suits_xml(const std::string& text) {
    return pugi::as_utf8(pugi::as_wide(text)) == text &&
           std::ranges::none_of(text, [](char byte) { return static_cast<u8>(byte) < ' '; });
}

/// GDB drops the whole list for one name that XML cannot hold. Such a file, or its folder if that
/// is enough, goes by a descriptor that stays open for as long as the server runs.
std::string name_for_gdb(const Path& path) {
    if (suits_xml(path)) return path;
    const bool keeps_name = suits_xml(path.filename());
    const Path opened = keeps_name ? path.parent_path() : path;
    static std::map<Path, File> held;
    if (!held.contains(opened))
        held.try_emplace(opened, open(opened.c_str(), O_PATH | O_CLOEXEC), opened);
    const Path link = fmt::format("/proc/{}/fd/{}", getpid(), held.at(opened).descriptor());
    return keeps_name ? link / path.filename() : link;
}

}  // namespace

std::string describe_libraries(const ModuleMap& map, std::span<const u32> modules) {
    pugi::xml_document document;
    pugi::xml_node list = document.append_child("library-list");
    for (const u32 module : modules) {
        const LoadedFile file = map.file(module);
        if (module == main_module || !file) continue;
        pugi::xml_node library = list.append_child("library");
        library.append_attribute("name") = name_for_gdb(map[module].path).c_str();
        // GDB moves the other segments by as much as the first.
        const Address start = file.in_process(file.elf().segments().front().range.start);
        library.append_child("segment").append_attribute("address") =
            fmt::format("{:#x}", start.value).c_str();
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
    return text.str();
}

}  // namespace cycleprof
