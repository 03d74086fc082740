#pragma once

#include "model/level.h"
#include "model/prefetchers.h"
#include "model/resources.h"
#include "model/set_associative.h"

namespace cycleprof {

/// One LRU cache, with its prefetcher. A line is entered as it is asked for, with the cycle in
/// which it will arrive, so an access that finds it may still have to wait.
class CacheLevel final : public Level {
public:
    struct Line {
        i64 arrives = 0;
        u32 wait = 0;  ///< From when it was asked for.
        bool is_changed = false;
        bool is_unused_prefetch = false;
        bool is_exclusive = false;  ///< No other core has it.
    };

    CacheLevel(const Cache& size, Level& next);

    [[gnu::always_inline]] Answer access(const Request& request, i64 now) override {
        if (size_.perfect) return {now + size_.latency};
        const i64 asked = now;
        if (size_.retry_latency != 0)
            if (const i64 free = registers_.free_at(now); free > now)
                now = free + size_.retry_latency;
        Line* line = lines_.use(key_of(request.address));
        if (line == nullptr || line->arrives > now || line->is_unused_prefetch || sees_hits_)
            return access_slowly(request, asked, now, line);
        if (request.kind == Request::Kind::write) write(request, now, *line);
        return {now + size_.latency};
    }
    void write_back(u64 address, i64 now) override;

    /// Where this cache is inclusive, `above` loses the lines that it does.
    void include(CacheLevel& above) { above_.push_back(&above); }

    /// These three are for other cores' caches to deal with this one.
    Line* peek(u64 address) { return lines_.peek(key_of(address)); }
    void invalidate(u64 address) { lines_.erase(key_of(address)); }
    void receive(u64 address, i64 now, u32 wait);

    /// Makes the line the most recent, in no time and with no word to other levels. If
    /// `prefetches`, so do the lines that the prefetcher would have asked for.
    void warm(u64 address, bool is_changed, bool prefetches = false);

    [[nodiscard]] const Cache& size() const { return size_; }

private:
    /// Mixes a line's higher bits into those of its set that its page decides. Doing so twice
    /// changes nothing.
    [[nodiscard]] u64 scattered(u64 line) const {
        return line ^ ((line >> set_bits_) * 0x9e3779b97f4a7c15 >> 40 & page_sets_);
    }
    [[nodiscard]] u64 key_of(u64 address) const { return scattered(address >> line_bits_); }
    Answer access_slowly(const Request& request, i64 asked, i64 now, Line* line);
    void write(const Request& request, i64 now, Line& line) {
        if (size_.writes_through) {
            next_.access(request, now + size_.latency);
        } else {
            line.is_changed = true;
        }
    }
    /// The answer's cycle is that in which the line is here.
    Answer fill(const Request& request, i64 now, i64 start, bool is_own_prefetch);
    void enter(u64 address, i64 now, const Line& line);
    bool is_worth_prefetching(u64 wanted, u64 cause);
    void prefetch_after(const Request& request, i64 now, bool missed);

    Cache size_;
    unsigned line_bits_;
    unsigned set_bits_;
    u64 page_sets_;  ///< The bits of a line's number that are scattered.
    Level& next_;
    SetAssociative<Line> lines_;
    MissRegisters registers_;
    std::vector<MissRegisters> set_registers_;  ///< Empty if sets have no limit.
    Channel link_;
    std::unique_ptr<PrefetchEngine> prefetcher_;
    bool sees_hits_;
    std::vector<u64> wanted_;
    std::vector<CacheLevel*> above_;
};

}  // namespace cycleprof
