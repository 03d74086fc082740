#include "record/onikiri/machine.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace cycleprof::onikiri {
namespace {

/// Onikiri's built-in memory system, in the order of its `Cache` elements.
struct Level {
    std::string_view key;
    const char* name;
    u32 index_bits, ways;
};
constexpr auto levels = std::to_array<Level>({{"l1d", "cacheL1D", 7, 4},
                                              {"l1i", "cacheL1I", 7, 4},
                                              {"l2", "cacheL2", 13, 8},
                                              {"memory", "mainMemory", 1, 1}});
constexpr u32 built_in_offset_bits = 6;

void change_shape(Node cache, const Level& level, const MachineChanges& changes) {
    const auto bits = [&](const char* name, u32 otherwise) {
        return std::min(cache.attribute(name).as_uint(otherwise), 24U);
    };
    const u64 line = u64{1} << bits("OffsetBitSize", built_in_offset_bits);
    const u64 ways = cache.attribute("NumWays").as_uint(level.ways);
    const CacheShape before{line * ways << bits("IndexBitSize", level.index_bits), ways, line};
    const CacheShape after = before.changed(level.key, changes);
    if (after == before) return;
    set(cache, "IndexBitSize", std::countr_zero(after.sets()));
    set(cache, "NumWays", after.ways);
    set(cache, "OffsetBitSize", std::countr_zero(after.line));
}

/// Onikiri gives up on an op that waits 1,024 cycles, and plans no event further ahead.
void allow_latency(Node session, Node parameters, u64 latency) {
    const auto raise = [&](Node node, const char* name) {
        set(node, name,
            std::max<u64>(node.attribute(name).as_uint(1024), std::bit_ceil(8 * latency)));
    };
    raise(element(parameters, "Retirer"), "NoRetireLimit");
    raise(element(session, "Simulator/TimeWheelBase"), "Size");
}

}  // namespace

void change_machine(Node session, const MachineChanges& changes) {
    if (changes.numbers.empty() && changes.perfect.empty()) return;
    const std::string name = configuration_name(session);
    const Node parameters = element(session, "Simulator/Configurations/" + name + "/Parameter");
    const std::optional<u64> line = changes.find("l1d", "line");
    u64 latency = 0;
    for (size_t position = 0; position < levels.size(); ++position) {
        const Level& level = levels[position];
        Node cache = parameters.find_child_by_attribute("Cache", "Name", level.name);
        if (cache.empty()) cache = nth_child(parameters, "Cache", position);
        if (std::string_view(cache.attribute("Name").as_string(level.name)) != level.name) {
            fail(
                "The configuration has {} where Onikiri has {}, so --set and --perfect cannot tell "
                "its caches apart. List them in Onikiri's order: cacheL1D, cacheL1I, cacheL2, "
                "mainMemory.",
                excerpt(cache.attribute("Name").value()), level.name);
        }
        set(cache, "Name", level.name);
        if (level.key != "memory") change_shape(cache, level, changes);
        if (line) set(cache, "OffsetBitSize", std::countr_zero(*line));
        if (changes.perfect.contains(level.key)) set(cache, "Perfect", 1);
        if (const std::optional<u64> cycles = changes.find(level.key, "latency")) {
            set(cache, "Latency", *cycles);
            latency += *cycles;
        }
    }
    for (const char* prefetcher : {"StreamPrefetcher", "StridePrefetcher"})
        if (line) set(element(parameters, prefetcher), "OffsetBitSize", std::countr_zero(*line));
    if (latency != 0) allow_latency(session, parameters, latency + 256);
    if (changes.perfect.contains("branch")) set(element(parameters, "BPred"), "Perfect", 1);
}

}  // namespace cycleprof::onikiri
