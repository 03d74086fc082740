#include "samples/perf/address_space.h"

namespace cycleprof::perf {
namespace {

/// A file's data lies within so many mappings of its code.
constexpr int most_steps = 16;
/// The fault that makes a stack grow comes before the record of its new size.
constexpr u64 most_stack_growth = u64{64} << 20;

}  // namespace

void AddressSpace::add(const Map& map) {
    const Address end = map.range.end();
    if (end <= map.range.start) return;
    auto at = maps_.lower_bound(map.range.start.value);
    if (at != maps_.begin() && std::prev(at)->second.range.end() > map.range.start) --at;
    while (at != maps_.end() && at->first < end.value) {
        const Map old = at->second;
        at = maps_.erase(at);
        if (old.range.start < map.range.start) {
            Map& below = maps_[old.range.start.value] = old;
            below.range.size = map.range.start - old.range.start;
        }
        if (old.range.end() > end) {
            Map& above = maps_[end.value] = old;
            above.range = {end, old.range.end() - end};
            above.offset += end - old.range.start;
        }
    }
    maps_[map.range.start.value] = map;
}

const AddressSpace::Map* AddressSpace::at(u64 address) const {
    const auto after = maps_.upper_bound(address);
    if (after == maps_.begin() || !std::prev(after)->second.range.contains({address}))
        return nullptr;
    return &std::prev(after)->second;
}

const AddressSpace::Map* AddressSpace::code_from(u32 module, u64 offset) const {
    for (const auto& [start, map] : maps_)
        if (map.is_code && map.module == module && offset - map.offset < map.range.size)
            return &map;
    return nullptr;
}

Area AddressSpace::area_at(u64 address) const {
    if (is_kernel_address(address)) return {.kind = Area::Kind::kernel};
    const Map* own = at(address);
    const auto after = maps_.upper_bound(address);
    if (own == nullptr && after != maps_.end() && after->second.kind == Area::Kind::stack &&
        after->first - address < most_stack_growth)
        own = &after->second;
    Area area;
    if (own != nullptr) area = {.file = own->module, .kind = own->kind};
    if (area.kind == Area::Kind::stack) return area;
    const auto is_its_code = [&](const Map& map) {
        if (!map.is_code || map.module == no_id || (area.file != no_id && map.module != area.file))
            return false;
        area.code_start = map.range.start.value;
        area.code_offset = map.offset;
        area.code_module = map.module;
        return true;
    };
    auto near = after;
    for (int step = 0; step < most_steps && near != maps_.begin(); ++step)
        if (is_its_code((--near)->second)) return area;
    // A file's constants may come before its code.
    near = after;
    for (int step = 0; step < most_steps && near != maps_.end() && area.file != no_id; ++step)
        if (is_its_code((near++)->second)) break;
    return area;
}

}  // namespace cycleprof::perf
