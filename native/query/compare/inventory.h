#pragma once

#include <map>
#include <set>

#include "query/compare/line_alignment.h"
#include "query/selection.h"

namespace cycleprof {

/// One run's costs, under names that another build of the program would have too.
struct Inventory {
    struct Function {
        std::string name;
        std::string linkage_name;
        Source source;
        Cost cost;
    };

    struct Line {
        Source source;
        LinePrint print;
        Cost cost;
    };

    /// The lines of one function of the source, all its instances together.
    struct Body {
        std::string name;
        std::string file;  ///< Its last component.
        u32 first_line = 0;
        std::vector<Line> lines;
    };

    u64 elf_identity = 0;
    std::vector<Function> functions;
    std::set<std::string> inlined;  ///< The names of the functions that ran inlined.
    std::vector<Body> bodies;
    std::vector<Line> lineless;  ///< By function, or with no program by address.
    std::vector<ObjectRow> objects;
};

Inventory take_inventory(const Profile& profile, const Totals& selected);

std::string last_component(const std::optional<std::string>& path);

}  // namespace cycleprof
