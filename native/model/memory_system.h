// All cores' caches and TLBs, and main memory.
#pragma once

#include <deque>

#include <optional>
#include <utility>
#include "model/cache_level.h"
#include "model/memory_controller.h"
#include "trace/misses.h"

namespace cycleprof {

class TranslationBuffer {
public:
    explicit TranslationBuffer(const Tlb& size)
        : page_bits_(static_cast<unsigned>(std::countr_zero(size.page_size))),
          miss_latency_(size.miss_latency),
          pages_(size.entries / size.ways, size.ways) {}

    /// Enters the page if so.
    bool misses(u64 address) {
        if (pages_.use(address >> page_bits_) != nullptr) return false;
        pages_.insert(address >> page_bits_, {});
        return true;
    }
    [[nodiscard]] u32 miss_latency() const { return miss_latency_; }

private:
    struct Present {};

    unsigned page_bits_;
    u32 miss_latency_;
    SetAssociative<Present> pages_;
};

/// How many of the latest lines it takes to warm its caches.
u64 lines_to_warm(const Machine& machine);

class MemorySystem;

/// What one core has to itself, and its way to the rest. Each call returns how much longer than a
/// first-level hit it takes.
class CoreMemory {
public:
    CoreMemory(const Machine& machine, MemorySystem& system);

    u32 fetch(u64 address, i64 now);
    u32 load(const Request& request, u32 size, i64 now);
    u32 store(const Request& request, u32 size, i64 now);
    /// A store that nothing waits for. It takes effect among the loads of its own time, which are
    /// younger than it.
    void post(const Request& request, u32 size, i64 when);

    void warm(const WarmLines& lines, u64 address_space);
    /// Whether a line has come from another core since the last call.
    bool take_transfer() { return std::exchange(has_received_, false); }
    /// Those since the last call.
    Misses take_misses() { return std::exchange(misses_, {}); }

private:
    friend class MemorySystem;

    struct Posted {
        Request request;
        u32 size;
        i64 when;
    };

    u32 translate(std::optional<TranslationBuffer>& first, u64 address, u8& misses);
    u32 access(const Request& request, u32 size, i64 now, u8& misses);
    void note(u32 levels_missed, u8& misses) const;
    void write_posted(i64 now);

    MemorySystem& system_;
    std::deque<CacheLevel> own_;     ///< All that are not shared.
    std::vector<CacheLevel*> path_;  ///< Of data, from the first level down.
    CacheLevel* data_;
    CacheLevel* code_;
    std::optional<TranslationBuffer> dtlb_, itlb_, l2tlb_;
    std::deque<Posted> posted_;
    Misses misses_;
    bool has_received_ = false;
};

/// A line that is written is in one core's caches alone, and moves between them on demand.
class MemorySystem {
public:
    /// Needs `machine.is_whole()`.
    explicit MemorySystem(const Machine& machine);

    /// Adds it, if no core has that name yet.
    CoreMemory& core(u32 name);

private:
    friend class CoreMemory;

    /// Call it before `core` makes the request.
    void take_from_others(CoreMemory& core, const Request& request, i64 now);

    Machine machine_;
    MemoryController memory_;
    std::deque<CacheLevel> shared_;  ///< The nearest to the cores first.
    std::deque<CoreMemory> cores_;
    std::vector<u32> names_;
    bool has_several_cores_ = false;
    u32 transfer_latency_;
};

}  // namespace cycleprof
