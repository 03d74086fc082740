#include "analysis/cache_model.h"

#include <algorithm>
#include <bit>
#include <span>
#include "model/simulator.h"

namespace cycleprof {

bool ShadowCache::use(u64 line) {
    if (nodes_[0].older != 0 && nodes_[nodes_[0].older].line == line) return true;
    const auto found = positions_.find(line);
    const bool hit = found != positions_.end();
    u32 at = hit ? found->second : nodes_[0].newer;
    if (!hit && positions_.size() < capacity_) {
        at = static_cast<u32>(nodes_.size());
        nodes_.emplace_back();
    } else {
        const Node node = nodes_[at];
        nodes_[node.older].newer = node.newer;
        nodes_[node.newer].older = node.older;
        if (!hit) positions_.erase(node.line);
    }
    if (!hit) positions_.emplace(line, at);
    nodes_[at] = {line, nodes_[0].older, 0};
    nodes_[nodes_[0].older].newer = at;
    nodes_[0].older = at;
    return hit;
}

CacheModel::CacheModel(const Cache& geometry)
    : geometry_(geometry),
      line_bits_(static_cast<unsigned>(std::countr_zero(geometry.line_size))),
      piece_bits_(line_bits_ > 6 ? line_bits_ - 6 : 0),
      ways_(geometry.sets, geometry.ways),
      shadow_(ways_.entries().size()) {}

void CacheModel::access(u32 address_space, AddressRange bytes, bool timed, AccessOutcome& outcome) {
    if (geometry_.perfect) return;
    while (bytes.size != 0) {
        const u64 number = bytes.start.value >> line_bits_;
        const u64 first = low_bits(bytes.start.value, line_bits_);
        const u64 size = std::min<u64>(bytes.size, geometry_.line_size - first);
        Way& way = find_or_fill(number ^ space_bits(address_space), timed, outcome);
        const u64 pieces = ((first + size - 1) >> piece_bits_) - (first >> piece_bits_) + 1;
        way.used |= low_bits(~u64{0}, static_cast<unsigned>(pieces)) << (first >> piece_bits_);
        bytes = {bytes.start + size, bytes.size - size};
    }
}

void CacheModel::warm(u32 address_space, Address address, bool is_recent) {
    AccessOutcome unused;
    if (is_recent) return access(address_space, {address, 1}, false, unused);
    history_of((address.value >> line_bits_) ^ space_bits(address_space)) = history_by(no_id);
}

void CacheModel::invalidate(u32 address_space, AddressRange bytes, ObjectId writer) {
    const u64 count =
        (low_bits(bytes.start.value, line_bits_) + bytes.size + geometry_.line_size - 1) >>
        line_bits_;
    for (u64 step = 0; step < count; ++step) {
        const u64 number = (bytes.start.value >> line_bits_) + step;
        const auto [line, way] = ways_.erase(number ^ space_bits(address_space));
        if (line == SetAssociative<Way>::no_key) continue;
        history_of(line) = (writer + 1) | taken;
        count_use(way);
    }
}

CacheModel::Way& CacheModel::find_or_fill(u64 line, bool timed, AccessOutcome& outcome) {
    const bool shadow_hit = shadow_.use(line);
    if (Way* hit = ways_.use(line)) return *hit;

    const auto [victim_line, victim] =
        ways_.insert(line, {.object = outcome.object, .timed = timed});
    if (victim_line != SetAssociative<Way>::no_key)
        history_of(victim_line) = history_by(outcome.object);
    u32& history = history_of(line);
    if (outcome.fill == Fill::none) {
        outcome.fill = history == 0      ? Fill::compulsory
                       : history > taken ? Fill::coherence
                       : shadow_hit      ? Fill::conflict
                                         : Fill::capacity;
        outcome.evicted_by = (history & ~taken) - 1;
        outcome.evicted = victim.object;
    }
    history = history_by(outcome.object);
    count_use(victim);
    return *ways_.peek(line);
}

u32& CacheModel::history_of(u64 line) {
    constexpr size_t lines_per_page = std::tuple_size_v<HistoryPage>;
    std::unique_ptr<HistoryPage>& page = history_[line / lines_per_page];
    if (!page) page = std::make_unique<HistoryPage>();
    return (*page)[line % lines_per_page];
}

void CacheModel::count_use(const Way& way) {
    if (!way.timed) return;
    if (way.object >= uses_.size()) uses_.resize(size_t{way.object} + 1);
    uses_[way.object].fetched_bytes += geometry_.line_size;
    uses_[way.object].used_bytes += static_cast<u64>(std::popcount(way.used)) << piece_bits_;
}

std::vector<CacheModel::Use> CacheModel::finish() {
    for (const auto& [line, way] : ways_.entries()) count_use(way);
    return std::move(uses_);
}

CoherentCaches::CoherentCaches(const Cache& geometry, std::span<const ThreadInfo> threads)
    : lines_held_(geometry.size() / WarmLines::line_size) {
    std::vector<u32> cores;
    for (const ThreadInfo& thread : threads) {
        const auto cache = static_cast<u32>(std::ranges::find(cores, thread.core) - cores.begin());
        if (cache == cores.size()) {
            cores.push_back(thread.core);
            caches_.emplace_back(geometry);
        }
        threads_.push_back({cache, thread.address_space, {}});
    }
    for (Thread& thread : threads_)
        for (const Thread& other : threads_)
            if (other.address_space == thread.address_space && other.cache != thread.cache &&
                std::ranges::count(thread.sharers, other.cache) == 0)
                thread.sharers.push_back(other.cache);
}

void CoherentCaches::access(const StaticOp& op, const Execution& record, bool timed,
                            AccessOutcome& outcome) {
    const Thread& thread = threads_[record.thread];
    const Address address = record.address;
    caches_[thread.cache].access(thread.address_space, {address, op.access_size}, timed, outcome);
    if (op.access == Access::load) return;
    for (const u32 other : thread.sharers)
        caches_[other].invalidate(thread.address_space, {address, op.access_size}, outcome.object);
}

void CoherentCaches::warm(u16 thread, const WarmLines& lines) {
    const Thread& it = threads_[thread];
    size_t newer = lines.uses.size();
    for (const u64 use : lines.uses)
        if (--newer; WarmLines::kind_of(use) != WarmLines::fetched)
            caches_[it.cache].warm(it.address_space, WarmLines::address_in(use),
                                   newer < 4 * lines_held_);
}

std::vector<CacheModel::Use> CoherentCaches::finish() {
    std::vector<CacheModel::Use> sums;
    for (CacheModel& cache : caches_) {
        const std::vector<CacheModel::Use> uses = cache.finish();
        sums.resize(std::max(sums.size(), uses.size()));
        for (size_t object = 0; object < uses.size(); ++object) {
            sums[object].fetched_bytes += uses[object].fetched_bytes;
            sums[object].used_bytes += uses[object].used_bytes;
        }
    }
    return sums;
}

}  // namespace cycleprof
