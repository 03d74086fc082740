#include "trace/machine.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {

constexpr u32 largest_queue = 1 << 14;
constexpr u32 longest_stage = 1 << 10;

bool is_size(u32 size) { return size >= 1 && size <= largest_queue; }

bool is_plausible(const CacheGeometry& cache) {
    return std::has_single_bit(cache.line_size) && cache.line_size >= 8 && cache.line_size <= 512 &&
           cache.sets >= 1 && is_size(cache.ways) && u64{cache.sets} * cache.ways <= 1 << 24;
}

bool is_plausible(const Core& core) {
    const auto sizes = {core.fetch_width,       core.reorder_buffer, core.load_queue,
                        core.store_queue,       core.commit_width,   core.spare_registers[0],
                        core.spare_registers[1]};
    const auto stages = {core.fetch_latency, core.rename_latency, core.dispatch_latency,
                         core.redirect_latency, core.retire_latency};
    const auto scheduler_fits = [](const Scheduler& scheduler) {
        return is_size(scheduler.window) && is_size(scheduler.issue_width) &&
               std::max(scheduler.issue_latency, scheduler.commit_latency) <= longest_stage;
    };
    const auto unit_fits = [&](const ExecutionUnit& unit) {
        return is_size(unit.ports) && unit.scheduler < core.schedulers.size() &&
               std::ranges::all_of(unit.classes, [](OpClass it) { return it <= OpClass::system; });
    };
    return std::ranges::all_of(sizes, is_size) && std::ranges::max(stages) <= longest_stage &&
           !core.schedulers.empty() && std::ranges::all_of(core.schedulers, scheduler_fits) &&
           std::ranges::all_of(core.units, unit_fits);
}

u32 parse_quantity(std::string_view setting, std::string_view text) {
    u64 unit = 1;
    if (text.ends_with("KiB") || text.ends_with("MiB")) {
        unit = text.ends_with("KiB") ? 1 << 10 : 1 << 20;
        text.remove_suffix(3);
    }
    const u64 quantity = parse_integer<u32>(text).value_or(0) * unit;
    if (quantity == 0 || quantity > 1 << 30)
        fail("{}: expected a positive number, such as 4 or 32KiB.", excerpt(setting));
    return static_cast<u32>(quantity);
}

}  // namespace

std::string Machine::served_by(u32 access_latency) const {
    if (access_latency <= hit_latency()) return "L1";
    if (levels.size() < 2) return "beyond L1";
    if (access_latency >= levels.back().latency) return levels.back().name;
    const auto level = std::ranges::find(levels, access_latency, &MemoryLevel::latency);
    return level == levels.end() ? "in flight" : level->name;
}

std::string Machine::served_by(const StaticOp& op, const Timing& timing) const {
    switch (timing.supplier) {
        case Supplier::store_queue: return "store queue";
        case Supplier::l1: return "L1";
        case Supplier::beyond_l1: return "beyond L1";
        case Supplier::in_flight: return "in flight";
        case Supplier::l2: return "L2";
        case Supplier::l3: return "L3";
        case Supplier::memory: return "memory";
        case Supplier::other_cache: return "other L1";
        default: break;
    }
    if (!timing.is(Timing::has_latency)) return "";
    return served_by(access_latency(op.op_class, timing.latency));
}

bool Machine::is_plausible() const {
    return (!l1d || cycleprof::is_plausible(*l1d)) && (!core || cycleprof::is_plausible(*core));
}

void apply_settings(Machine& machine, const std::vector<std::string>& settings) {
    CacheGeometry cache = machine.l1d.value_or(CacheGeometry{});
    auto size = static_cast<u32>(cache.size());
    for (const std::string_view setting : settings) {
        const size_t equals = std::min(setting.find('='), setting.size());
        const std::string_view key = setting.substr(0, equals);
        const auto quantity = [&] {
            return parse_quantity(setting, setting.substr(std::min(equals + 1, setting.size())));
        };
        if (key == "l1d.size") {
            size = quantity();
        } else if (key == "l1d.ways") {
            cache.ways = quantity();
        } else if (key == "l1d.line") {
            cache.line_size = quantity();
        } else if (key == "l1d.latency") {
            if (machine.levels.empty()) machine.levels.push_back({"L1", 0});
            machine.levels.front().latency = quantity();
        } else {
            fail("Unknown setting {}. There are l1d.size, l1d.ways, l1d.line and l1d.latency.",
                 excerpt(key));
        }
    }
    if (size == 0 && cache.ways == 0 && cache.line_size == 0) return;
    const u64 set_size = u64{cache.ways} * cache.line_size;
    if (size == 0 || set_size == 0)
        fail("With no description of the machine, set all of l1d.size, l1d.ways and l1d.line.");
    cache.sets = static_cast<u32>(size / set_size);
    if (size % set_size != 0 || !is_plausible(cache)) {
        fail("No cache of {} bytes has {} ways of {}-byte lines.", size, cache.ways,
             cache.line_size);
    }
    machine.l1d = cache;
}

}  // namespace cycleprof
