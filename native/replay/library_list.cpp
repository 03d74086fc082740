#include "replay/library_list.h"

#include <pugixml.hpp>
#include <sstream>

#include "base/error.h"

namespace cycleprof {

std::string describe_libraries(const ModuleMap& map, std::span<const u32> modules) {
    pugi::xml_document document;
    pugi::xml_node list = document.append_child("library-list");
    for (const u32 module : modules) {
        const LoadedFile file = map.file(module);
        if (module == main_module || !file) continue;
        pugi::xml_node library = list.append_child("library");
        library.append_attribute("name") = map[module].path.c_str();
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
