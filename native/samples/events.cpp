#include "samples/events.h"

#include <linux/perf_event.h>

#include <array>

#include "isa/assembly.h"

namespace cycleprof {
namespace {

using Level = DataSource::Level;

constexpr std::array level_names{"",      "L1",  "LFB",  "L2",  "L3",  "L4",
                                 "cache", "RAM", "PMEM", "CXL", "I/O", "uncached"};

/// By `mem_lvl_num`. 5 is the second cache's miss buffer, and 6 a cache on the memory's side.
constexpr std::array<Level, 16> numbered_levels{
    Level::unknown,     Level::l1,      Level::l2,       Level::l3,     Level::l4, Level::cache,
    Level::cache,       Level::unknown, Level::uncached, Level::cxl,    Level::io, Level::cache,
    Level::fill_buffer, Level::ram,     Level::pmem,     Level::unknown};

constexpr u64 remote_ram = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2;
constexpr u64 remote_cache = PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2;

/// By `mem_lvl`, which older kernels fill alone. The farthest comes first.
constexpr auto flagged_levels = std::to_array<std::pair<u64, Level>>({
    {PERF_MEM_LVL_UNC, Level::uncached},
    {PERF_MEM_LVL_IO, Level::io},
    {PERF_MEM_LVL_LOC_RAM | remote_ram, Level::ram},
    {remote_cache, Level::cache},
    {PERF_MEM_LVL_L3, Level::l3},
    {PERF_MEM_LVL_L2, Level::l2},
    {PERF_MEM_LVL_LFB, Level::fill_buffer},
    {PERF_MEM_LVL_L1, Level::l1},
});

}  // namespace

std::string_view plain_event_name(std::string_view name) {
    const size_t slash = name.find('/');
    const std::string_view before = name.substr(0, slash);
    if (slash != std::string_view::npos && (before == "cpu" || before.starts_with("cpu_") ||
                                            before.starts_with("armv") || before == "software"))
        name.remove_prefix(slash + 1);
    name = name.substr(0, name.find('/'));
    const size_t colon = name.rfind(':');
    const bool has_modifiers =
        colon != std::string_view::npos &&
        name.find_first_not_of("ukhIGHpPSDWebR", colon + 1) == std::string_view::npos;
    if (has_modifiers) name = name.substr(0, colon);
    return name.substr(0, name.find(','));
}

std::string_view unit_of_event(std::string_view name) {
    name = plain_event_name(name);
    if (is_one_of(name, {"cpu-clock", "task-clock"})) return "ns";
    if (is_one_of(name, {"cycles", "cpu-cycles", "cpu_cycles"})) return "cycles";
    if (name == "instructions") return "instructions";
    if (is_one_of(name, {"page-faults", "faults", "minor-faults", "major-faults"})) return "faults";
    return "events";
}

bool is_hybrid_event(std::string_view name) {
    return starts_with_one_of(name, {"cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv"}) &&
           name.find('/') != std::string_view::npos;
}

bool skids(std::string_view name) {
    const std::string_view plain = plain_event_name(name);
    const std::string_view modifiers = name.substr(name.rfind(plain) + plain.size());
    const std::string_view unit = unit_of_event(name);
    return unit == "ns" || (unit == "cycles" && modifiers.find('=') == std::string_view::npos &&
                            modifiers.find_first_of("pP") == std::string_view::npos);
}

DataSource::DataSource(u64 bits) {
    if ((bits & PERF_MEM_OP_STORE) != 0) access = Access::store;
    if ((bits & PERF_MEM_OP_LOAD) != 0) access = Access::load;
    const u64 flags = low_bits(bits >> PERF_MEM_LVL_SHIFT, 14);
    level = numbered_levels[low_bits(bits >> PERF_MEM_LVLNUM_SHIFT, 4)];
    is_remote = (bits >> PERF_MEM_REMOTE_SHIFT & 1) != 0;
    // Intel pairs "missed L3" with the number of the level that did serve the load.
    const bool is_cache = level <= Level::l3;
    is_beyond = is_cache && (flags & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS;
    for (const auto& [flag, flagged] : flagged_levels) {
        if (level != Level::unknown || (flags & flag) == 0) continue;
        level = flagged;
        is_remote |= (flags & flag & (remote_ram | remote_cache)) != 0;
    }
}

std::string DataSource::served_by() const {
    return std::string(is_beyond ? "beyond " : "") + (is_remote ? "remote " : "") +
           level_names[static_cast<size_t>(level)];
}

std::optional<bool> DataSource::missed() const {
    if (level == Level::unknown) return std::nullopt;
    return level != Level::l1 || is_beyond;
}

}  // namespace cycleprof
