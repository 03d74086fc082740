#include "model/memory_system.h"

namespace cycleprof {
namespace {

/// Those behind the first level: the shared, or the rest. All below a shared one are shared.
std::vector<const Cache*> outer_caches(const Machine& machine, bool shared) {
    std::vector<const Cache*> deepest_first;
    bool is_shared = false;
    for (const std::optional<Cache>* cache : {&machine.l2, &machine.l3}) {
        is_shared |= *cache && (*cache)->shared;
        if (*cache && is_shared == shared) deepest_first.insert(deepest_first.begin(), &**cache);
    }
    return deepest_first;
}

}  // namespace

u64 lines_to_warm(const Machine& machine) {
    u64 size = machine.l1d.value().size();
    for (const std::optional<Cache>& cache : {machine.l2, machine.l3})
        size += cache ? cache->size() : 0;
    // More, for what-ifs with larger caches; but no more than the index can hold at once.
    return std::clamp<u64>(size / WarmLines::line_size * 5 / 4, 1 << 18, 1 << 21);
}

MemorySystem::MemorySystem(const Machine& machine)
    : machine_(machine),
      memory_(machine.memory.value()),

      transfer_latency_(machine.transfer_latency) {
    for (const Cache* cache : outer_caches(machine, true)) {
        Level* next = shared_.empty() ? static_cast<Level*>(&memory_) : &shared_.front();
        shared_.emplace_front(*cache, *next);
        if (shared_.size() > 1 && shared_[1].size().inclusive) shared_[1].include(shared_[0]);
    }
}

CoreMemory& MemorySystem::core(u32 name) {
    const auto number = static_cast<size_t>(std::ranges::find(names_, name) - names_.begin());
    if (number < cores_.size()) return cores_[number];
    has_several_cores_ = !cores_.empty();
    names_.push_back(name);
    return cores_.emplace_back(machine_, *this);
}

void MemorySystem::take_from_others(CoreMemory& core, const Request& request, i64 now) {
    const bool writes = request.kind == Request::Kind::write;
    const CacheLevel::Line* own = core.data_->peek(request.address);
    if (core.data_->size().perfect || (own != nullptr && (own->is_exclusive || !writes))) return;
    bool must_wait = false;
    i64 arrives_there = now;
    for (CoreMemory& other : cores_) {
        if (&other == &core) continue;
        for (CacheLevel& cache : other.own_) {
            CacheLevel::Line* line = cache.peek(request.address);
            if (line == nullptr) continue;
            must_wait |= std::exchange(line->is_exclusive, false) || writes;
            arrives_there = std::max(arrives_there, line->arrives);
            if (writes) cache.invalidate(request.address);
        }
    }
    // A line that is on its way to the other core must get there first. But that core's time may
    // also just be far ahead.
    constexpr i64 longest_queue = 64;
    const i64 queued = std::min(arrives_there - now, longest_queue * transfer_latency_);
    if (must_wait)
        core.data_->receive(request.address, now, static_cast<u32>(queued) + transfer_latency_);
    core.has_received_ |= must_wait;
}

CoreMemory::CoreMemory(const Machine& machine, MemorySystem& system) : system_(system) {
    for (CacheLevel& cache : system.shared_) path_.push_back(&cache);
    const auto add = [&](const Cache& size) {
        Level* next = path_.empty() ? static_cast<Level*>(&system.memory_) : path_.front();
        CacheLevel& added = own_.emplace_back(size, *next);
        for (CacheLevel* below : path_)
            if (below->size().inclusive) below->include(added);
        return &added;
    };
    for (const Cache* cache : outer_caches(machine, false))
        path_.insert(path_.begin(), add(*cache));
    code_ = add(machine.l1i.value());
    data_ = add(machine.l1d.value());
    path_.insert(path_.begin(), data_);
    if (machine.dtlb) dtlb_.emplace(*machine.dtlb);
    if (machine.itlb) itlb_.emplace(*machine.itlb);
    if (machine.l2tlb) l2tlb_.emplace(*machine.l2tlb);
}

inline u32 CoreMemory::translate(std::optional<TranslationBuffer>& first, u64 address, u8& misses) {
    if (!first || !first->misses(address)) return 0;
    misses |= Misses::tlb;
    return first->miss_latency() + (l2tlb_ && l2tlb_->misses(address) ? l2tlb_->miss_latency() : 0);
}

inline void CoreMemory::note(u32 levels_missed, u8& misses) const {
    constexpr std::array<u8, 4> kinds{0, Misses::l1, Misses::l1 | Misses::l2,
                                      Misses::l1 | Misses::l2 | Misses::l3};
    misses |= kinds[levels_missed];
}

inline u32 CoreMemory::access(const Request& request, u32 size, i64 now, u8& misses) {
    if (data_->size().perfect) return 0;
    const i64 start = now + translate(dtlb_, request.address, misses);
    const u64 last = (request.address + std::max(size, 1U) - 1) | (data_->size().line_size - 1);
    i64 done = start;
    for (Request part = request;;) {
        if (system_.has_several_cores_) system_.take_from_others(*this, part, start);
        const Answer answer = data_->access(part, start);
        done = std::max(done, answer.cycle);
        note(answer.misses, misses);
        if (system_.has_several_cores_ && part.kind == Request::Kind::write)
            if (CacheLevel::Line* line = data_->peek(part.address)) line->is_exclusive = true;
        part.address |= data_->size().line_size - 1;
        if (part.address++ == last) return static_cast<u32>(done - now) - data_->size().latency;
    }
}

inline void CoreMemory::write_posted(i64 now) {
    for (u8 unused = 0; !posted_.empty() && posted_.front().when <= now; posted_.pop_front())
        access(posted_.front().request, posted_.front().size, posted_.front().when, unused);
}

u32 CoreMemory::fetch(u64 address, i64 now) {
    write_posted(now);
    u8 unused = 0;
    const i64 start = now + translate(itlb_, address, unused);
    return static_cast<u32>(code_->access({address}, start).cycle - now) - code_->size().latency;
}

u32 CoreMemory::load(const Request& request, u32 size, i64 now) {
    write_posted(now);
    return access(request, size, now, misses_.kinds);
}

u32 CoreMemory::store(const Request& request, u32 size, i64 now) {
    return access(request, size, now, misses_.kinds);
}

void CoreMemory::warm(const WarmLines& lines, u64 address_space) {
    // What is older than twice a table's size has all but surely left it.
    const auto for_recent = [&](u64 size, auto take) {
        for (const u64 use : std::span(lines.uses).last(std::min<u64>(2 * size, lines.uses.size())))
            take(WarmLines::address_in(use).value ^ address_space, WarmLines::kind_of(use));
    };
    const auto lines_in = [](const CacheLevel& cache) {
        return cache.size().size() / WarmLines::line_size;
    };
    const bool wants_data = !data_->size().perfect;
    for (CacheLevel* cache : path_) {
        // The first level shares the list with code.
        const u64 size = lines_in(*cache) * (cache == data_ ? 2 : 1);
        // Only the last lines can have left prefetches that are yet to be used.
        constexpr u64 lines_for_prefetchers = 1 << 12;
        u64 left = std::min<u64>(2 * size, lines.uses.size());
        for_recent(size, [&](u64 address, WarmLines::Use use) {
            const bool prefetches = --left < lines_for_prefetchers;
            if (use == WarmLines::fetched ? cache != data_ : wants_data)
                cache->warm(address, use == WarmLines::written, prefetches);
        });
    }
    // Code stays in its cache and its TLB however much data goes by.
    for_recent(lines.uses.size(), [&](u64 address, WarmLines::Use use) {
        if (use != WarmLines::fetched) return;
        code_->warm(address, false);
        if (itlb_) itlb_->misses(address);
    });
    constexpr u64 lines_for_tlbs = 1 << 15;
    u8 unused = 0;
    for_recent(lines_for_tlbs, [&](u64 address, WarmLines::Use use) {
        if (use != WarmLines::fetched && wants_data) translate(dtlb_, address, unused);
    });
}

void CoreMemory::post(const Request& request, u32 size, i64 when) {
    constexpr size_t most_posted = 256;
    if (posted_.size() == most_posted) write_posted(posted_.front().when);
    const u64 line_size = data_->size().line_size;
    const auto has_same_line = [&](const Posted& it) {
        return (it.request.address ^ request.address) < line_size;
    };
    u32 levels = 0;
    while (levels < path_.size() && !path_[levels]->size().perfect &&
           path_[levels]->peek(request.address) == nullptr)
        ++levels;
    if (levels != 0 && std::ranges::none_of(posted_, has_same_line)) note(levels, misses_.kinds);
    translate(dtlb_, request.address, misses_.kinds);
    posted_.push_back({request, size, when});
}

}  // namespace cycleprof
