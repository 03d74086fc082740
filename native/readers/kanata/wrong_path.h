#pragma once

#include <algorithm>
#include <vector>

#include "trace/record.h"

namespace cycleprof::kanata {

/// One thread's flushed ops, until the next op that it fetched after them retires. A log flushes
/// them in any order, and while older ops are still in flight. Ids ascend in the order of fetch.
class WrongPath {
public:
    void add(u32 id, const FlushedOp& op) {
        constexpr size_t most = 1 << 16;
        if (ops_.empty() || is_older(id, oldest_)) oldest_ = id;
        if (ops_.size() < most) ops_.push_back({id, op});
    }

    /// Call it just before the record of the op `id`.
    void pass_on_before(u32 id, RecordSink& sink) {
        if (ops_.empty() || !is_older(oldest_, id)) return;
        std::ranges::sort(ops_, {}, [&](const Numbered& it) { return it.id - oldest_; });
        auto next = ops_.begin();
        for (; next != ops_.end() && is_older(next->id, id); ++next) sink.add_flushed(next->op);
        if (next != ops_.end()) oldest_ = next->id;
        ops_.erase(ops_.begin(), next);
    }

private:
    struct Numbered {
        u32 id;
        FlushedOp op;
    };

    /// Ids wrap round in a long run.
    static bool is_older(u32 id, u32 other) { return static_cast<i32>(id - other) < 0; }

    std::vector<Numbered> ops_;
    u32 oldest_ = 0;
};

}  // namespace cycleprof::kanata
