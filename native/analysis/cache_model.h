#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "base/hash.h"
#include "index/costs.h"
#include "model/set_associative.h"
#include "trace/machine.h"
#include "trace/trace_info.h"

namespace cycleprof {

/// A fully associative LRU cache, which tells a conflict from a lack of capacity.
class ShadowCache {
public:
    explicit ShadowCache(size_t lines) : capacity_(lines) {}

    /// Returns whether the line was there.
    bool use(u64 line);

private:
    struct Node {
        u64 line = 0;
        u32 older = 0;
        u32 newer = 0;
    };

    size_t capacity_;
    std::vector<Node> nodes_{Node{}};  ///< A ring through node 0, whose `older` is the newest.
    IntegerMap<u32> positions_;
};

/// Says why each line came into the first-level data cache, and how much of it was used. For that,
/// loads and stores fill it in the order that they retire, and nothing else does.
class CacheModel {
public:
    struct Use {
        u64 fetched_bytes = 0;
        u64 used_bytes = 0;
    };

    explicit CacheModel(const Cache& geometry);

    /// Sets the fill and the evictions of `outcome`, whose object is set. An access across two
    /// lines counts as one fill at most. A warm-up access is not `timed`.
    void access(u32 address_space, AddressRange bytes, bool timed, AccessOutcome& outcome);

    /// For a use that no record shows. `is_recent` if it could still be in the cache.
    void warm(u32 address_space, Address address, bool is_recent);
    /// Another core writes these bytes, and so takes their lines.
    void invalidate(u32 address_space, AddressRange bytes, ObjectId writer);

    /// By object. Call it once, after the last access.
    std::vector<Use> finish();

private:
    struct Way {
        u64 used = 0;  ///< A bit for each 64th of the line, or each byte of a shorter one.
        ObjectId object = no_id;
        bool timed = false;
    };
    /// For each line: 0 if never touched, `taken` alone if only unseen, else 1 + the object that
    /// last evicted or touched it, with `taken` set if another core's write did.
    using HistoryPage = std::array<u32, 64>;

    static constexpr u32 taken = 1U << 31;
    static u32 history_by(ObjectId object) { return object == no_id ? taken : object + 1; }

    Way& find_or_fill(u64 line, bool timed, AccessOutcome& outcome);
    u32& history_of(u64 line);
    void count_use(const Way& way);

    Cache geometry_;
    unsigned line_bits_;
    unsigned piece_bits_;
    SetAssociative<Way> ways_;
    ShadowCache shadow_;
    IntegerMap<std::unique_ptr<HistoryPage>> history_;

    std::vector<Use> uses_;
};

/// A cache for each core, of which only one can hold a line that is written.
class CoherentCaches {
public:
    CoherentCaches(const Cache& geometry, std::span<const ThreadInfo> threads);

    void access(const StaticOp& op, const Execution& record, bool timed, AccessOutcome& outcome);
    void warm(u16 thread, const WarmLines& lines);
    /// By object, over all cores.
    std::vector<CacheModel::Use> finish();

private:
    struct Thread {
        u32 cache;
        u32 address_space;
        std::vector<u32> sharers;  ///< The other caches that its memory can be in.
    };

    u64 lines_held_;
    std::vector<CacheModel> caches_;
    std::vector<Thread> threads_;
};

}  // namespace cycleprof
