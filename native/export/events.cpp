#include "export/events.h"

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {

const Figure* choose_event(const Index& index, std::string_view key) {
    std::string keys;
    for (const Figure* figure : known_figures(index, Figure::profiles)) {
        if (key.empty() || figure->key == key) return figure;
        keys += fmt::format("{}{}", keys.empty() ? "" : ", ", figure->key);
    }
    fail("This trace has no event \"{}\". It has {}.", excerpt(key), keys);
}

}  // namespace cycleprof
