#include "query/gatherers.h"

#include <algorithm>
#include <ranges>

namespace cycleprof {
namespace {

u64 divide_up(u64 dividend, u64 divisor) {
    return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

HistoryEntry::Memory describe_access(const Profile& profile, const StaticOp& op,
                                     const Moment& moment) {
    HistoryEntry::Memory memory{.kind = op.access,
                                .size = op.access_size,
                                .element = profile.element_at(moment.touch),
                                .fill = moment.touch.fill};
    if (moment.record.is(Record::has_address)) memory.address = moment.record.address;
    const Machine& machine = profile.index().machine();
    if (moment.record.is(Record::has_latency))
        memory.latency = machine.access_latency(op.op_class, moment.record.latency);
    if (!profile.index().analysis().tells.misses) return memory;
    if (std::string level = machine.served_by(op, moment.record); !level.empty()) {
        memory.served_by = std::move(level);
        memory.missed = moment.touch.missed || moment.record.supplier > Supplier::l1;
    }
    return memory;
}

}  // namespace

StripGatherer::StripGatherer(u64 extent, u64 grain) {
    constexpr u64 most_parts = 64;
    grain = std::max<u64>(grain, 1);
    strip_.part_size = std::max<u64>(divide_up(divide_up(extent, most_parts), grain), 1) * grain;
    const u64 parts = std::max<u64>(divide_up(extent, strip_.part_size), 1);
    strip_.events = strip_.misses = strip_.stalls = std::vector<u64>(parts);
}

void StripGatherer::add(u64 position, u64 events, bool missed, u64 stall) {
    const size_t part = std::min<u64>(position / strip_.part_size, strip_.events.size() - 1);
    strip_.events[part] += events;
    strip_.misses[part] += missed ? 1 : 0;
    strip_.stalls[part] += stall;
}

void StrideGatherer::add(OpId op, Address address) {
    constexpr size_t most_strides = 512;
    const auto [last, is_first] = last_addresses_.try_emplace(op, address);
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
        ++loads_[pair_key(static_cast<u32>(record.supplier), latency)];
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

HistoryEntry describe_moment(const Profile& profile, const Moment& moment) {
    const StaticOp& op = profile.index().ops()[moment.record.op];
    HistoryEntry entry{.position = moment.index,
                       .pc = op.pc,
                       .thread = profile.index().trace().threads[op.thread].id,
                       .source = profile.source_of(moment.record.op),
                       .stall_cycles = moment.stall,
                       .caused_cycles = moment.caused,
                       .mispredicted = moment.mispredicted};
    if (!moment.record.is(Record::warm_up)) entry.cycle = moment.record.commit;
    if (op.access != Access::none) entry.access = describe_access(profile, op, moment);
    return entry;
}

void HistoryGatherer::add(const Moment& moment) {
    const Options& options = selection_.options();
    if (options.misses_only && !moment.touch.missed) return;
    ++count_;
    const auto weight = [](const Moment& it) { return std::max(it.stall, it.caused); };
    if (!worst_ || weight(moment) > weight(*worst_)) worst_ = moment;
    const bool is_past = options.now && moment.index < *options.now;
    past_count_ += is_past ? 1 : 0;
    if (moment.index > latest_kept_) return;
    std::vector<Moment>& kept = is_past ? past_ : future_;
    kept.push_back(moment);
    if (options.limit != 0 && kept.size() / 2 >= std::max<size_t>(options.limit, 64)) trim();
}

void HistoryGatherer::trim() {
    std::ranges::sort(past_, std::greater{}, &Moment::index);
    std::ranges::sort(future_, {}, &Moment::index);
    const size_t limit = selection_.options().limit;
    if (limit == 0) return;
    past_.resize(std::min(past_.size(), limit));
    if (future_.size() <= limit) return;
    future_.resize(limit);
    latest_kept_ = future_.back().index;
}

History HistoryGatherer::finish() {
    trim();
    if (const size_t limit = selection_.options().limit; limit != 0) {
        past_.resize(std::min(past_.size(), std::max(limit / 2, limit - future_.size())));
        future_.resize(std::min(future_.size(), limit - past_.size()));
    }
    const Profile& profile = selection_.profile();
    History history{
        .count = count_, .skipped = past_count_ - past_.size(), .now = selection_.options().now};
    for (const Moment& moment : std::views::reverse(past_))
        history.entries.push_back(describe_moment(profile, moment));
    for (const Moment& moment : future_)
        history.entries.push_back(describe_moment(profile, moment));
    if (worst_) history.worst = describe_moment(profile, *worst_);
    return history;
}

}  // namespace cycleprof
