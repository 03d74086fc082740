#include "query/gatherers.h"

#include <algorithm>

#include "base/rounding.h"

namespace cycleprof {

StripGatherer::StripGatherer(u64 extent, u64 grain) {
    constexpr u64 most_parts = 64;
    grain = std::max<u64>(grain, 1);
    strip_.part_size = std::max<u64>(divide_up(divide_up(extent, most_parts), grain), 1) * grain;
    const u64 parts = std::max<u64>(divide_up(extent, strip_.part_size), 1);
    strip_.events = strip_.misses = strip_.stalls = std::vector<u64>(parts);
}

void StrideGatherer::add(const Execution& access) {
    const Address address = access.address;
    constexpr size_t most_strides = 512;
    const auto [last, is_first] =
        last_addresses_.try_emplace(pair_key(access.thread, access.op), address);
    if (is_first) return;
    ++counts_[address - std::exchange(last.value(), address)];
    ++steps_;
    if (counts_.size() <= most_strides) return;
    // Misra and Gries's summary: a count falls short by at most one step in `most_strides`.
    IntegerMap<u64> kept;
    for (const auto& [stride, count] : counts_)
        if (count > 1) kept.emplace(stride, count - 1);
    counts_ = std::move(kept);
}

void StrideGatherer::merge(const StrideGatherer& other) {
    for (const auto& [stride, count] : other.counts_) counts_[stride] += count;
    steps_ += other.steps_;
}

std::vector<Stride> StrideGatherer::strides() const {
    std::vector<Stride> common;
    for (const auto& [stride, count] : counts_)
        if (count * 10 >= steps_ && count > 1)
            common.push_back({static_cast<i64>(stride),
                              static_cast<double>(count) / static_cast<double>(steps_)});
    std::ranges::sort(common, {}, [](const Stride& it) { return std::pair(-it.share, it.bytes); });
    return common;
}

void LatencyGatherer::add(const Event& event) {
    const Record& record = event.record;
    if (event.op.access != Access::load || !is_known_) return;
    const u32 latency = record.is(Record::has_latency)
                            ? machine_.access_latency(event.op.op_class, record.latency)
                            : no_id;
    if (latency != no_id || record.supplier != Supplier::unstated)
        loads_[pair_key(static_cast<u32>(record.supplier), latency)] += event.charge.weight;
}

std::vector<LatencyRow> LatencyGatherer::rows() const {
    std::vector<LatencyRow> rows;
    size_t last_level = 0;
    for (const auto& [key, loads] : std::map<u64, u64>(loads_.begin(), loads_.end())) {
        const auto latency = static_cast<u32>(key);
        const auto supplier = static_cast<Supplier>(key >> 32);
        const bool is_stated = supplier != Supplier::unstated;
        const std::string served_by = is_stated ? machine_.served_by({}, {.supplier = supplier})
                                                : machine_.served_by(latency);
        const auto level =
            static_cast<size_t>(std::ranges::count_if(machine_.levels, [&](const MemoryLevel& it) {
                return !is_stated && it.latency < latency;
            }));
        if (rows.empty() || rows.back().served_by != served_by || level != last_level)
            rows.push_back({served_by});
        rows.back().loads += loads;
        last_level = level;
        if (latency == no_id) continue;
        rows.back().shortest = rows.back().shortest.value_or(latency);
        rows.back().longest = latency;
    }
    return rows;
}

}  // namespace cycleprof
